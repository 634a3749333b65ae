// run: --buffer x=int:1,2,3,4 --buffer y=int[4] --buffer z=int[4] --launch 'back(x, y, 3)@4/4' --launch 'across(x, z, 3)@4/4' --print y --print z
// out: y = 15 18 21 12
// out: z = 8 9 10 7
// Each helper's jumps close a loop that both arms of a branch enter.
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
int into_branch(global const int *x, int me, int n) {
  int s = 0, i = n;
  if (n & 1) {
  again:
    s += x[i & 3];
  }
  s += x[me];
  if (--i > 0) goto again;
  return s;
}
int between_arms(global const int *x, int me, int n) {
  int s = 0, i = n;
  if (n & 1) {
  odd:
    s += x[i & 3];
    if (--i > 0) goto even;
  } else {
  even:
    s += x[me];
    if (--i > 0) goto odd;
  }
  return s;
}
kernel void back(global const int *x, global int *y, int n) {
  local int t[4];
  int me = get_local_id(0);
  WAIT;
  t[me] = into_branch(x, me, n);
  WAIT;
  y[me] = t[(me + 1) & 3];
}
kernel void across(global const int *x, global int *y, int n) {
  local int t[4];
  int me = get_local_id(0);
  WAIT;
  t[me] = between_arms(x, me, n);
  WAIT;
  y[me] = t[(me + 1) & 3];
}

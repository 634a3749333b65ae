// run: --buffer x=int:1,2,3,4 --buffer y=int[4] --launch 'k(x, y, 3)@4/4' --print y
// out: y = 74 74 74 74
// fallbacks: auto always
// A jump enters a loop between two work-group functions, whose barriers must then be Sluice's own.
int sum(global const int *x, int me, int n) {
  int s = 0, i = n;
  if (n & 1) goto middle;
  do {
    s += x[i & 3];
  middle:
    s += x[me];
  } while (--i > 0);
  return s;
}
kernel void k(global const int *x, global int *y, int n) {
  int me = get_local_id(0), s = work_group_reduce_add(me);
  s += sum(x, me, n);
  barrier(CLK_GLOBAL_MEM_FENCE);
  y[me] = work_group_reduce_add(s);
}

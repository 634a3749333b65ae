// One work-item loops after a barrier under a uniform condition: in a branch, after the others have returned, and in a helper.
// run: --buffer a=int[4] --buffer b=int[4] --buffer c=int[4] --launch 'branch(a, 4)@4/4' --launch 'rest_return(b, 4)@4/4'
// run: --launch 'helped(c, 4)@4/4' --print a --print b --print c
// out: a = 1 1 1 1
// out: b = 1 1 1 1
// out: c = 1 1 1 1
int mark(global int *y, int n) {
  if (n < 2) return 0;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 3) for (int i = 0; i < n; i++) y[i]++;
  return 1;
}
kernel void branch(global int *y, int n) {
  if (n > 1) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) for (int i = 0; i < n; i++) y[i]++;
  }
}
kernel void rest_return(global int *y, int n) {
  if (n < 2) return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  for (int i = 0; i < n; i++) y[i]++;
}
kernel void helped(global int *y, int n) { mark(y, n); }

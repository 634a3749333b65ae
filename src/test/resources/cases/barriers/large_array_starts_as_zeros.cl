// A large private array with an initialiser lives across a barrier in a branch.
// run: --buffer y=int[4] --launch 'k(y, 1)@4/4' --print y
// out: y = 8 9 10 7
kernel void k(global int *y, int n) {
  local int shared[4];
  int me = get_local_id(0);
  int bins[200] = {2};
  bins[me + n] = 5;
  shared[me] = me;
  if (n > 0) barrier(CLK_LOCAL_MEM_FENCE);
  y[me] = bins[n - 1] + bins[me + 1] + bins[100 + n] + shared[(me + 1) % 4];
}

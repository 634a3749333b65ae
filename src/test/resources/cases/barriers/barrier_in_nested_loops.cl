// One work-item adds to its result in a uniform branch of a loop, before an inner loop that rotates values through barriers.
// run: --buffer y=int[4] --launch 'rotate_some(y, 2, 3)@4/4' --print y
// out: y = 3 4 1 82
// PoCL 3.1 and 7.1 get this right by themselves, and wrong with one more barrier at the end of the branch.
kernel void rotate_some(global int *y, int active, int rounds) {
  local int tile[4];
  int me = get_local_id(0), v = me + 1;
  for (int i = 0; i < rounds; i++) {
    if (i < active) {
      if (me == 3) y[me] += 40;
      for (int j = 0; j < rounds; j++) {
        tile[me] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = tile[(me + 3) % 4];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
    }
  }
  y[me] += v;
}

// An inner loop rotates values through barriers, lets one work-item add to its result, and ends by a uniform break.
// run: --buffer y=int[4] --launch 'rotate_once(y, 2, 1)@4/4' --print y
// out: y = 3 4 1 182
// PoCL 3.1 and 7.1 get this wrong by themselves.
kernel void rotate_once(global int *y, int rounds, int tries) {
  local int tile[4];
  int me = get_local_id(0), v = me + 1;
  for (int i = 0; i < rounds; i++) {
    for (int j = 0; j < tries; j++) {
      tile[me] = v;
      barrier(CLK_LOCAL_MEM_FENCE);
      v = tile[(me + 1) % 4];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (me == 3) y[me] += 90;
      if (j != rounds) break;
    }
  }
  y[me] += v;
}

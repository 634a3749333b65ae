// In a loop, one work-item adds to its result before a uniform branch that holds barriers, and another inside it.
// run: --buffer y=int[4] --launch 'rotate_first(y, 1, 3)@4/4' --print y
// out: y = 3 64 61 2
// PoCL 7.1 gets this wrong by itself. PoCL 3.1 gets it right.
kernel void rotate_first(global int *y, int active, int rounds) {
  local int tile[4];
  int me = get_local_id(0), v = me + 1;
  for (int i = 0; i < rounds; i++) {
    if (me == 1) y[me] += 20;
    if (i < active) {
      if (me == 2) y[me] += 60;
      tile[me] = v;
      barrier(CLK_LOCAL_MEM_FENCE);
      v = tile[(me + 2) % 4];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  y[me] += v;
}

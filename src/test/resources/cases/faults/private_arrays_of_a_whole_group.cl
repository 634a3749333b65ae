// Each of 256 work-items keeps 48 KiB across a barrier, which together pass a usual stack.
// needs: FAULTY_BARRIERS
// run: --buffer y=int[2] --launch 'recall(y, 7)@256/256' --print y
// out: y = 1785 1799
kernel void recall(global int *y, int step) {
  local int asked[256];
  int table[12288];
  int me = get_local_id(0);
  for (int k = 0; k < 12288; k++) table[k] = k * step + me * 21;
  asked[me] = me;
  barrier(CLK_LOCAL_MEM_FENCE);
  int found = table[asked[255 - me]];
  if (me < 2) y[me] = found;
}

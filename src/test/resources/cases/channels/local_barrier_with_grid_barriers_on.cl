// Flags in a variable or a parameter that never hold the global fence make no grid barrier.
// run: --grid-barriers --buffer y=int[4] --launch 'mirror()@4/4|sink(y)' --print y
// out: y = 3 2 1 0
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
void meet(cl_mem_fence_flags flags) { barrier(flags); }
kernel void mirror() {
  const cl_mem_fence_flags flags = CLK_LOCAL_MEM_FENCE;
  local int cells[4];
  int i = get_local_id(0);
  cells[i] = i;
  barrier(flags);
  meet(flags | 0);
  write_channel_intel(c, cells[3 - i]);
}
kernel void sink(global int *y) {
  for (int i = 0; i < 4; i++) y[i] = read_channel_intel(c);
}

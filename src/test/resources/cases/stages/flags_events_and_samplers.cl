// A stage has variables of OpenCL's own types, and waits for a channel while they hold values.
// run: --buffer x=int:1,2,3,4 --buffer y=int[4] --launch 'give(x, 4) | take(x, y, 4)' --print y
// out: y = 11 12 13 14
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void give(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
kernel void take(global const int *x, global int *y, int n) {
  const sampler_t unused = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  cl_mem_fence_flags flags = CLK_GLOBAL_MEM_FENCE;
  local int copy[4];
  event_t copied = async_work_group_copy(copy, x, 4, 0);
  int sum = 0;
  for (int i = 0; i < n; i++) {
    sum += read_channel_intel(link);
    mem_fence(flags);
  }
  wait_group_events(1, &copied);
  for (int i = 0; i < n; i++) y[i] = copy[i] + sum;
}

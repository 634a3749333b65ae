// With a count, a loop stays one, and work-items go through it in step, as on Intel's emulator.
// run: --buffer y=int[16] --launch 'send()@4/4 | keep(y)' --print y
// out: y = 0 10 20 30 1 11 21 31 100 110 120 130 101 111 121 131
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(16)));
enum { ONE = 1 };
kernel void send(void) {
#pragma unroll ONE
  for (int j = 0; j < 2; j++) write_channel_intel(link, (int)get_global_id(0) * 10 + j);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int lanes = 1;
#pragma unroll lanes
  for (int j = 0; j < 2; j++) write_channel_intel(link, 100 + (int)get_global_id(0) * 10 + j);
}
kernel void keep(global int *y) {
  for (int i = 0; i < 16; i++) y[i] = read_channel_intel(link);
}

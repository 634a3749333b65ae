// Inlining a helper in a loop's test leaves the loop unrolled. The values are those of Intel's emulator.
// run: --buffer y=int[8] --launch 'send()@4/4 | keep(y)' --print y
// out: y = 0 1 10 11 20 21 30 31
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(8)));
int lanes(void) { return get_local_size(0) / 2; }
kernel void send(void) {
#pragma unroll
  for (int j = 0; j < lanes(); j++) write_channel_intel(link, (int)get_global_id(0) * 10 + j);
}
kernel void keep(global int *y) {
  for (int i = 0; i < 8; i++) y[i] = read_channel_intel(link);
}

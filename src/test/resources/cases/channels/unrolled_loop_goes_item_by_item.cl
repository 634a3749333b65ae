// The values are those that native channels give on Intel's emulator.
// run: --buffer y=int[16] --launch 'send()@4/4 | staged()@4/4 | keep(y)' --print y
// out: y = 0 1 10 11 20 21 30 31 100 101 110 111 120 121 130 131
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int first __attribute__((depth(8))), second __attribute__((depth(8)));
kernel void send(void) {
#pragma unroll
  for (int j = 0; j < 2; j++) write_channel_intel(first, (int)get_global_id(0) * 10 + j);
}
kernel void staged(void) {
  local int ids[4];
  ids[3 - get_local_id(0)] = 3 - get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (int j = 0; j < 2; j++) write_channel_intel(second, 100 + ids[get_local_id(0)] * 10 + j);
}
kernel void keep(global int *y) {
  for (int i = 0; i < 8; i++) y[i] = read_channel_intel(first);
  for (int i = 8; i < 16; i++) y[i] = read_channel_intel(second);
}

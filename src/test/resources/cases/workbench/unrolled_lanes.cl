// An unrolled loop is none on a board, so each work-item writes both lanes before the next one does.
// run: --exact-depth --buffer y=int[1] --launch 'send()@16/8 | receive(y, 16)' --least-depths --cycles --print y
// out: lanes[0] = 1
// out: cycles = 16
// out: y = 360
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int lanes[2];
kernel void send(void) {
  #pragma unroll
  for (int lane = 0; lane < 2; lane++) write_channel_intel(lanes[lane], (lane + 1) * get_global_id(0));
}
kernel void receive(global int *y, int n) {
  for (int i = 0; i < n; i++) *y += read_channel_intel(lanes[0]) + read_channel_intel(lanes[1]);
}

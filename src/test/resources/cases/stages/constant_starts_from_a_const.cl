// A constant that moves to program scope still means its function's h.
// run: --buffer y=float[3] --launch 'give(1) | take(y)' --print y
// out: y = 2.0 2.5 4.0
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float link;
constant float h = 8.0f;
kernel void give(int n) {
  const float h = 0.5f, twice = h * 2.0f;
  constant float length = h * 4.0f;
  constant float table[2] = {twice * 2.0f + h, sizeof(n + 1)};
  write_channel_intel(link, length);
  write_channel_intel(link, table[n - 1]);
  write_channel_intel(link, table[n]);
}
kernel void take(global float *y) { for (int i = 0; i < 3; i++) y[i] = read_channel_intel(link); }

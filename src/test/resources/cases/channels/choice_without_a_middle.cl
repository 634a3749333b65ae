// GNU's `a ?: b` evaluates a once, and b only if a is zero.
// run: --buffer y=int[4] --launch 'feed() | take(y)' --print y
// out: y = 1 2 10 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
constant int values[0 ?: 7] = {1 ?: 5, 0, 2, 0, 0, 4, 0};
kernel void feed(void) { for (int i = 0; i < 6; i++) write_channel_intel(link, values[i]); }
kernel void take(global int *y) {
  for (int i = 0; i < 4; i++) y[i] = read_channel_intel(link) ?: read_channel_intel(link) ?: 8 + i;
}

// C does not say which side of an assignment comes first, but all forms agree: the value.
// run: --buffer y=int[8] --launch 'feed(4) | take(y, 2)' --print y --exact-depth
// out: y = 0 10 0 0 0 0 0 12
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
kernel void take(global int *y, int n) {
  for (int i = 0; i < n; i++) y[4 * i + read_channel_intel(link)] = 10 + read_channel_intel(link);
}

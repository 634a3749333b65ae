// A string in braces fills an array that is too large to be saved.
// run: --buffer y=int[4] --launch 'feed(4) | take(y, 4)' --print y --exact-depth
// out: y = 98 100 102 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void take(global int *y, int n) {
  char text[600] = {"abc"};
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link) + text[i];
}

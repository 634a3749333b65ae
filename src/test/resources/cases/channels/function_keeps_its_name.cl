// An inlined helper still knows its name, and a compound literal has a size.
// run: --buffer y=int[3] --launch 'feed(1) | take(y)' --print y
// out: y = 111 5 12
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
void next(global int *y) {
  y[0] = read_channel_intel(link) + __func__[0];
  y[1] = sizeof __func__;
}
kernel void take(global int *y) {
  next(y);
  y[2] = sizeof (int[]){1, 2, 3};
}

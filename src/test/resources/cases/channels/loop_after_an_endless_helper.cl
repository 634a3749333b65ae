// Code stands after a helper that never returns, in a branch that this launch does not take.
// run: --buffer y=int[4] --launch 'feed(4) | take(y, 4)' --print y
// out: y = 1 2 3 4
// silent:
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
void halt(global int *y) { for (;;) y[0] = read_channel_intel(link); }
kernel void take(global int *y, int n) {
  if (n < 0) {
    halt(y);
    for (int k = 0; k < 4; k++) y[k] = 0;
  }
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link);
}

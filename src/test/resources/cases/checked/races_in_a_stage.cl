// --races reports a line buffer that is one element too short, in a stage that could run in parallel.
// run: --races --buffer x=int[27] --buffer y=int[27] --launch 'feed(x, 27) | above(y, 27)'
// exit: 1
// needs: ONE_DRIVER
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(2)));
kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
kernel void above(global int *y, int n) {
  int line[8] = {0};
  for (int i = 0; i < n; i++) {
    int now = read_channel_intel(link);
    y[i] = now - line[i % 9]; // <- here
    line[i % 9] = now;
  }
}

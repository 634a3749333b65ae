// The condition of an append can never hold, so its counter never grows.
// run: --buffer y=int[2] --buffer last=int[1] --launch 'feed(100000) | keep(y, last)' --print y --print last
// out: y = 0 0
// out: last = 100000
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
kernel void feed(int n) {
  for (int i = 1; i <= n; i++) write_channel_intel(c, i);
  write_channel_intel(c, 0);
}
kernel void keep(global int *restrict y, global int *restrict last) {
  int count = 0, seen = 0;
  for (;;) {
    const int in = read_channel_intel(c);
    if (in == 0) break;
    seen = in;
    const char odd = in & 1;
    if (odd > 10) y[count++] = in;
  }
  *last = seen;
}

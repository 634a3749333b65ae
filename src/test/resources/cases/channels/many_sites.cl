// So many suspend points and live variables that the variables stay in the frame.
// run: --fallback always --exact-depth --buffer y=int[2] --launch 'feed(128) | drain(y)' --print y
// out: y = 2016 6112
// fallbacks: auto
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
#define EIGHT(X) X(a) X(b) X(c) X(d) X(e) X(f) X(g) X(h)
#define DECLARE(name) int name = 0;
#define ADD(name) name += read_channel_intel(link);
#define ROW EIGHT(ADD)
kernel void feed(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(link, i);
}
kernel void drain(global int *y) {
  for (global int *end = y + 2; y < end; y++) {
    EIGHT(DECLARE)
    ROW ROW ROW ROW ROW ROW ROW ROW
    *y = a + b + c + d + e + f + g + h;
  }
}

// A macro is saved and restored. 4097 * 4097 is 16785409, which a float rounds down by 1 unless the sum is contracted.
// run: --buffer y=float[3] --launch 'feed(1) | take(y, 4097, -16785408)' --print y
// out: y = 2 1 0
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
#define N 1
kernel void take(global float *y, float a, float b) {
#pragma clang fp contract(off)
#pragma push_macro("N")
#undef N
#define N 2
  y[0] = N * read_channel_intel(link);
  _Pragma("pop_macro(\"N\")")
  y[1] = N;
  y[2] = a * a + b;
}

// A helper takes the address of a const parameter, and another gets that of the variable that it initialises.
// run: --buffer y=int[2] --launch 'feed(2) | take(y)' --print y
// out: y = 11 5
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
int twice(const int *p) { return 2 * *p; }
int plus_twice(const int k) { return twice(&k) + read_channel_intel(link); }
int plus_three(int *scratch) {
  *scratch = 3;
  return read_channel_intel(link) + *scratch;
}
kernel void take(global int *y) {
  y[0] = plus_twice(5);
  int v = plus_three(&v);
  y[1] = v;
}

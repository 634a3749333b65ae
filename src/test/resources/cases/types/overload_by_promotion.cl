// A stage calls an overloaded function with a bool, which is promoted to int.
// run: --buffer y=int[3] --launch 'feed(3) | keep(y, 3)' --print y
// out: y = 10 11 11
#pragma OPENCL EXTENSION cl_intel_channels : enable
__attribute__((overloadable)) int pick(long a) { int sum = 0; for (long k = 0; k < a; k++) sum += 20; return sum; }
__attribute__((overloadable)) int pick(int a) { return 10 + a; }
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void keep(global int *y, int n) {
  for (int i = 0; i < n; i++) y[i] = pick((bool)(read_channel_intel(link) > 1));
}

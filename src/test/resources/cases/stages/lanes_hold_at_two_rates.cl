// Two interleaved lanes hold their samples, and the second takes a new one twice as often.
// run: --buffer x=int[32] --buffer y=int[32] --launch 'feed(x, 32) | hold(y, 32)' --print y
// out: y = 0 1 0 1 0 1 0 1 0 9 0 9 0 9 0 9 16 17 16 17 16 17 16 17 16 25 16 25 16 25 16 25
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i] + i); }
kernel void hold(global int *y, int n) {
  int older = 0, newer = 0;
  for (int i = 0; i < n; i++) {
    int sample = read_channel_intel(link);
    int held = i % 16 == 0 || i % 8 == 1 ? sample : older;
    older = newer;
    newer = held;
    y[i] = held;
  }
}

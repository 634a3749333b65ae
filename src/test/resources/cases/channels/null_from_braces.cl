// A pointer that braces have set to null differs from the one that a branch would give it.
// run: --buffer x=int[1] --buffer y=int[4] --launch 'feed(4) | take(x, y, 4)' --print y
// out: y = 1 2 3 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
typedef struct { global const int *row; int sum; } Cache;
kernel void take(global const int *x, global int *y, int n) {
  Cache cache = {0};
  if (x[0] > 0) cache.row = x;
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link) + 100 * (cache.row == x);
}

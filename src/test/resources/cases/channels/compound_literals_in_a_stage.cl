// Pointers to compound literals outlive a wait on a channel.
// run: --buffer y=int[4] --launch 'feed(4) | take(y, 4)' --print y --exact-depth
// out: y = 101 204 307 110
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
typedef struct { int a, b; } Pair;
int product(const Pair *pair) { return pair->a * pair->b; }
kernel void take(global int *y, int n) {
  int *bases = (int[]){100, 200, 300};
  for (int i = 0; i < n; i++) {
    Pair *pair = &(Pair){i, 2};
    y[i] = read_channel_intel(link) + product(pair) + bases[i % 3] + product(&(Pair){0, i});
  }
}

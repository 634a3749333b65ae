// A large alignment does no harm where no address becomes a number.
// run: --buffer y=int[4] --launch 'feed(4) | take(y, 4)' --print y
// out: y = 4 3 2 1
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
int last(const int *cells, int i) { return cells[3 - i]; }
kernel void take(global int *y, int n) {
  int cells[4] __attribute__((aligned(1024)));
  for (int i = 0; i < n; i++) cells[i] = read_channel_intel(link);
  for (int i = 0; i < n; i++) y[i] = last(cells, i) + (uintptr_t)y % 4;
}

// An address in a number cannot follow its frame.
// run: --buffer y=int[4] --launch 'feed(4) | take(y, 4)' --print y
// exit: 1
// says: may move while a channel kernel waits
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void take(global int *y, int n) {
  int cells[1];
  uintptr_t first = (uintptr_t)cells;
  uintptr_t kept = first + 4; // <- here
  for (int i = 0; i < n; i++) {
    cells[0] = read_channel_intel(link);
    y[i] = ((int *)kept)[-1];
  }
}

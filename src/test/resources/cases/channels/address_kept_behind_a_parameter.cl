// A pointer in the memory of a local parameter cannot follow its frame.
// run: --buffer y=int[4] --launch 'feed(4) | take(y, local[4], 4)' --print y
// exit: 1
// says: may move while a channel kernel waits
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
typedef struct { local int *cell; } Slot;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void take(global int *y, local ulong *room, int n) {
  local int cells[1];
  ((local Slot *)room)->cell = cells; // <- here
  for (int i = 0; i < n; i++) {
    cells[0] = read_channel_intel(link);
    y[i] = *((local Slot *)room)->cell;
  }
}

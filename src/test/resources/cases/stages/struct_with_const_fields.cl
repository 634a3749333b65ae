// A struct with const fields is kept while its stage waits, and goes through a channel.
// run: --buffer y=int[3] --launch 'feed(3, 10) | drain(y, 3)' --print y
// out: y = 3 13 23
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { const int gain; const int offsets[2]; int x; } packet;
channel packet link;
kernel void feed(int n, int gain) {
  packet p = {gain, {1, 2}, 0};
  for (; p.x < n; p.x++) write_channel_intel(link, p);
}
kernel void drain(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    packet p = read_channel_intel(link);
    y[i] = p.gain * p.x + p.offsets[0] + p.offsets[1];
  }
}

// Arrays that an FPGA keeps on chip, in a channel kernel and in one without channels.
// run: --fallback always --buffer y=int[2] --launch 'feed(1000000) | turn(y, 1000000)' --launch 'alone(y, 3000000)' --print y
// out: y = 999999 2999990
// needs: SPEED
// fallbacks: auto
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
void put(local int *table, int at, int value) { table[at] = value; }
kernel void feed(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(link, i);
}
kernel void turn(global int *y, int n) {
  int kept[3000000] __attribute__((numbanks(2)));
  local int mirror[2000000];
  for (int i = 0; i < n; i++) kept[3 * i] = read_channel_intel(link);
  for (int i = 0; i < n; i++) put(mirror, n - 1 - i, kept[3 * i]);
  y[0] = mirror[0];
}
kernel void alone(global int *y, int n) {
  int table[3000000];
  for (int i = 0; i < n; i++) table[i] = i;
  y[1] = table[y[0] + 1999991];
}

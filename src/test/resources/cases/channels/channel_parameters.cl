// Elements of a channel array of rank 2 go to helpers, with variable indexes.
// run: --fallback always --buffer y=int[6] --launch 'feed(2) | drain(y, 2)' --print y
// out: y = 0 10 1 11 2 12
// fallbacks: auto
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int grid[2][3] __attribute__((depth(2)));
void send(channel int to, int value) { write_channel_intel(to, __fpga_reg(value)); }
int fetch(channel int from) { return read_channel_intel(from); }
kernel void feed(int rows) {
  for (int i = 0; i < 3 * rows; i++) send(grid[i / 3][i % 3], 10 * (i / 3) + i % 3);
}
kernel void drain(global int *y, int rows) {
  for (int i = 0; i < 3 * rows; i++) y[i] = fetch(grid[i % rows][i / rows]);
}

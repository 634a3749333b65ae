// A grid of compute units that restart, with vector elements.
// run: --buffer y=float2[4] --launch 'feed(2) | drain(y, 2)' --print y
// out: y = 0 1 1 7 4 1 5 7
// The values come from Intel's FPGA emulator.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float2 east[2][3] __attribute__((depth(4)));
constant int ROWS = 2;
kernel void feed(int n) {
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int row = 0; row < ROWS; row++) write_channel_intel(east[row][0], (float2)(i, row));
  }
}
__attribute__((max_global_work_dim(0))) __attribute__((autorun)) __attribute__((num_compute_units(2, 2)))
kernel void cell(void) {
  const int row = get_compute_id(0), column = get_compute_id(1);
  write_channel_intel(east[row][column + 1], read_channel_intel(east[row][column]).yx * 2 + (float2)(row, column));
}
kernel void drain(global float2 *y, int n) {
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int row = 0; row < ROWS; row++) y[i * ROWS + row] = read_channel_intel(east[row][2]);
  }
}

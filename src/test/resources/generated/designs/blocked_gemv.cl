// y = alpha A x + beta z for a matrix of 1,024 x 512K, as streaming BLAS libraries have it. The matrix comes tile by tile.
// One stage keeps a piece of x for the rows of a tile, and a piece of y for a whole band of tiles. It reads each only
// when it first needs it, and hides the adder's latency with a shift register of partial sums.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define WIDE 8
#define TALL 512
#define BROAD 256
#define LATENCY 6
#define TEAM 32

channel float entries[WIDE] __attribute__((depth(32)));
channel float factors[WIDE] __attribute__((depth(32)));
channel float addends __attribute__((depth(32)));
channel float results __attribute__((depth(32)));

__attribute__((max_global_work_dim(0)))
kernel void send_matrix(global const float *restrict a, int rows, int columns) {
#pragma loop_coalesce
  for (int band = 0; band < rows / TALL; band++)
    for (int tile = 0; tile < columns / BROAD; tile++)
      for (int row = 0; row < TALL; row++)
        for (int part = 0; part < BROAD / WIDE; part++)
#pragma unroll
          for (int k = 0; k < WIDE; k++)
            write_channel_intel(entries[k], a[(band * TALL + row) * columns + tile * BROAD + part * WIDE + k]);
}

// Each band needs the whole of x again.
__attribute__((max_global_work_dim(0)))
kernel void send_x(global const float *restrict x, int columns, int bands) {
  for (int band = 0; band < bands; band++)
    for (int part = 0; part < columns / WIDE; part++)
#pragma unroll
      for (int k = 0; k < WIDE; k++) write_channel_intel(factors[k], x[part * WIDE + k]);
}

__attribute__((max_global_work_dim(0)))
kernel void send_z(global const float *restrict z, int rows) {
  for (int row = 0; row < rows; row++) write_channel_intel(addends, z[row]);
}

__attribute__((max_global_work_dim(0)))
kernel void multiply(int rows, int columns, float alpha, float beta) {
  const int tiles = columns / BROAD;
  float piece_of_x[BROAD], piece_of_y[TALL];
  for (int band = 0; band < rows / TALL; band++)
    for (int tile = 0; tile < tiles; tile++)
      for (int row = 0; row < TALL; row++) {
        float partial[LATENCY + 1];
#pragma unroll
        for (int k = 0; k <= LATENCY; k++) partial[k] = 0;
        if (tile == 0) piece_of_y[row] = beta * read_channel_intel(addends);
        for (int part = 0; part < BROAD / WIDE; part++) {
          float products = 0;
#pragma unroll
          for (int k = 0; k < WIDE; k++) {
            if (row == 0) piece_of_x[part * WIDE + k] = read_channel_intel(factors[k]);
            products += read_channel_intel(entries[k]) * piece_of_x[part * WIDE + k];
          }
          partial[LATENCY] = partial[0] + alpha * products;
#pragma unroll
          for (int k = 0; k < LATENCY; k++) partial[k] = partial[k + 1];
        }
        float sum = piece_of_y[row];
#pragma unroll
        for (int k = 0; k < LATENCY; k++) sum += partial[k];
        piece_of_y[row] = sum;
        if (tile == tiles - 1) write_channel_intel(results, sum);
      }
}

__attribute__((max_global_work_dim(0)))
kernel void keep(global float *restrict y, int rows) {
  for (int row = 0; row < rows; row++) y[row] = read_channel_intel(results);
}

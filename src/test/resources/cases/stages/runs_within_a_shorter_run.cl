// Each column has a sum over the rows, which a sum over the first rows uses in its inner loop.
// run: --buffer x=uint[256] --buffer y=uint[2] --launch 'feed(x, 256) | fold(y, 2, 16, 8)' --print y
// out: y = 1000233168 709654736
// silent:
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint link;
kernel void feed(global const uint *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i] + i); }
kernel void fold(global uint *y, int blocks, int rows, int columns) {
  uint sums[40];
  for (int block = 0; block < blocks; block++) {
    uint total = 0;
    for (int row = 0; row < rows; row++) {
      uint across = 0;
      for (int column = 0; column < columns; column++) {
        uint sum = (row == 0 ? 0 : sums[column]) + read_channel_intel(link);
        sums[column] = sum;
        across = across * 3 + sum;
      }
      total = total * 5 + across;
      if (row == 7) y[block] = total;
    }
  }
}

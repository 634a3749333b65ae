// Parallel stages with nested loops and different rates, and a product that no sum may absorb.
// run: --buffer x=float:1.0002441,2,3,4,5,6,7,8,9,10,11,12 --buffer y=float[6] --launch 'rows(x, 3, 4) | pairs(6) | back(y, 6)' --print y
// out: y = 264 180 112 60 24 4.000488
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float squares __attribute__((depth(16)));
channel float sums __attribute__((depth(16)));
kernel void rows(global const float *restrict x, int height, int width) {
  for (int row = 0; row < height; row++) {
    int start = row * width;
    for (int i = 0; i < width; i++) write_channel_intel(squares, x[start + i] * x[start + i]);
  }
}
kernel void pairs(int n) {
  float sum;
  int i, k;
  for (i = 0; i < n; i++) {
    sum = -1;
    for (k = 0; k < 2; k++) sum += read_channel_intel(squares);
    write_channel_intel(sums, sum);
  }
}
kernel void back(global float *restrict y, int n) {
  for (int i = n - 1; i >= 0; i--) y[i] = read_channel_intel(sums);
}

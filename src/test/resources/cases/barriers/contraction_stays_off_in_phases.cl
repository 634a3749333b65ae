// The square of 1 + 2^-12 rounds to 1 + 2^-11. A fused difference of the two would be 2^-24.
// run: --buffer y=float[2] --launch 'followed(y, 1.000244140625, 1.00048828125)@1'
// run: --launch 'resumed(y, 1.000244140625, 1.00048828125)@1' --print y
// out: y = 0 0
kernel void followed(global float *y, float a, float c) {
#pragma OPENCL FP_CONTRACT OFF
  grid_barrier();
  y[0] = a * a - c;
}
#pragma OPENCL FP_CONTRACT OFF
kernel void resumed(global float *y, float a, float c) {
  if (y[0] == 0) grid_barrier();
  y[1] = a * a - c;
}
#pragma OPENCL FP_CONTRACT ON

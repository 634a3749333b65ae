// The square of 1 + 2^-12 rounds to 1 + 2^-11. A fused difference of the two would be 2^-24.
// run: --buffer y=float[1] --launch 'in_a_branch(y, 1.000244140625, 1.00048828125)@1' --print y
// out: y = 0
kernel void in_a_branch(global float *y, float a, float c) {
#pragma OPENCL FP_CONTRACT OFF
  if (a > 0) barrier(CLK_LOCAL_MEM_FENCE);
  y[0] = a * a - c;
}

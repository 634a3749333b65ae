// The variables that a generic pointer needs must not come before the pragma. A fused difference would be 2^-24.
// run: --buffer y=float[1] --launch 'either(y, 1.000244140625, 1.00048828125)@1' --print y
// out: y = 0
kernel void either(global float *y, float a, float c) {
#pragma OPENCL FP_CONTRACT OFF
  local float spare[1];
  float *p = a > 0 ? (float *)y : (float *)spare;
  *p = a * a - c;
}

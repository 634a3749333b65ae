// A pragma that asks for precision also allows contraction, which the next one forbids again.
// run: --buffer x=float:4097,16785408 --buffer y=int[1] --launch 'w(x)|k(y)' --print y
// out: y = 0
#pragma OPENCL EXTENSION cl_intel_channels : enable
#pragma float_control(precise, on)
#pragma OPENCL FP_CONTRACT OFF
channel float c;
kernel void w(global const float *x) {
  write_channel_intel(c, x[0] * x[0] - x[1]);
  if (x[0] < 0) printf("keeps this stage serial\n");
}
kernel void k(global int *y) { y[0] = read_channel_intel(c); }

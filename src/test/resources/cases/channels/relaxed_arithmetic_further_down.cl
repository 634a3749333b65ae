// A pragma that relaxes arithmetic does not reach the stages above it.
// run: --buffer y=int[2] --launch 'w(1)|k(y)' --print y
// out: y = 0 1
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
kernel void w(int n) { float a = n, b = 1e20f * n; write_channel_intel(c, (int)((a + b) - b)); write_channel_intel(c, 1); }
kernel void k(global int *y) { for (int i = 0; i < 2; i++) y[i] = read_channel_intel(c); }
#pragma float_control(precise, off, push)
kernel void other(global float *x) { x[0] = x[1] / x[2]; }
#pragma float_control(pop)
#pragma clang fp reassociate(on)
kernel void last(global float *x) { x[0] = x[1] + x[2] + x[3]; }

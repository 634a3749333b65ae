// A pragma on arithmetic is no hint for the loop after it. The square of 1 + 2^-12 rounds to 1 + 2^-11.
// run: --buffer y=float[2] --buffer x=float:1.000244140625,-1.00048828125 --launch 'w(x)|k(y)' --print y
// out: y = 0 0
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float c;
kernel void w(global float *x) {
#pragma STDC FP_CONTRACT OFF
 for (int i=0;i<2;i++) write_channel_intel(c, (x[0]*x[0]+x[1])*1e9f); }
kernel void k(global float *y) { for (int i=0;i<2;i++) y[i]=read_channel_intel(c); }

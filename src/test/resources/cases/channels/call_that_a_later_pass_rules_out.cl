// The condition becomes a constant only when the FPGA hint is dropped.
// run: --buffer y=int[2] --launch 'k(y)' --print y
// out: y = 4 0
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
kernel void k(global int *y) { if (__fpga_reg(0)) write_channel_intel(c, 1); y[0] = 4; }

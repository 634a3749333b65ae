#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
kernel void feed(int x) { write_channel_intel(c, x); }
kernel void drain(global int *y) { *y = read_channel_intel(c); }

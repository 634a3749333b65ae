// target: native
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in __attribute__((io("in")));
kernel void drain(global int *y) { *y = read_channel_intel(in); }

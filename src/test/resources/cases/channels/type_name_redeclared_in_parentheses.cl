// A declaration may hide a type with a name that stands in parentheses.
// run: --buffer y=int[1] --launch 'k(y)' --print y
// out: y = 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
typedef int T;
kernel void k(global int *y) { write_channel_intel(c, 4); int (T) = read_channel_intel(c); y[0] = T; }

// A block may call a helper whose channel call a constant switches off.
// run: --options -cl-std=CL2.0 --buffer y=int[2] --launch 'k(y)' --print y
// out: y = 4 6
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
int h(int v, bool s) { if (s) write_channel_intel(c, v); return 2*v; }
kernel void k(global int *y) { int (^b)(int) = ^(int v) { return h(v, false); }; y[0] = b(2); y[1]=b(3); }

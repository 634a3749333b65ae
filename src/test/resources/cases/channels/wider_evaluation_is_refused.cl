// A stage would leave the reach of a pragma that computes floats as doubles, and give 0 instead of 1.
// run: --buffer x=float:1,1e10 --buffer y=int[1] --launch 'w(x)|k(y)' --print y
// exit: 1
// says: cannot keep
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
#pragma clang fp eval_method(double) // <- here
channel float c;
kernel void w(global const float *x) { write_channel_intel(c, (x[0] + x[1]) - x[1]); }
kernel void k(global int *y) { y[0] = read_channel_intel(c); }

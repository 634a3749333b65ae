// Endless kernels that wait for each other are a deadlock.
// run: --buffer y=int[2] --launch 'p(y) | q()' 
// exit: 1
// says: deadlock
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int a, b;
kernel void p(global int *y) { while (1) { y[0] = read_channel_intel(a); write_channel_intel(b, 1); } } // <- here
kernel void q(void) { while (1) write_channel_intel(a, read_channel_intel(b)); } // <- here

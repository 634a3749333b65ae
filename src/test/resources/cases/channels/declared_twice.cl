// Calls through an extern declaration and through the definition use one channel.
// run: --buffer y=int[3] --launch 'k(y)' --print y
// out: y = 10 11 12
#pragma OPENCL EXTENSION cl_intel_channels : enable
extern channel int c __attribute__((depth(8)));
void put(int v) { write_channel_intel(c, v); }
channel int c __attribute__((depth(8)));
kernel void k(global int *y) { for (int i=0;i<3;i++) put(10+i); for (int i=0;i<3;i++) y[i]=read_channel_intel(c); }

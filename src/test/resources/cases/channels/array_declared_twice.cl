// Elements keep their order if two declarations of a channel array name the same element.
// run: --buffer y=int[4] --launch 'w(0)|k(y)' --print y
// out: y = 1 2 3 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
extern channel int c[2];
void put(int i, int v) { write_channel_intel(c[i], v); }
channel int c[2];
kernel void w(int i) { write_channel_intel(c[0], 1); put(i, 2); write_channel_intel(c[0], 3); put(i, 4);}
kernel void k(global int *y) { for (int i=0;i<4;i++) y[i]=read_channel_intel(c[0]); }

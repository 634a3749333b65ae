// A channel takes its length and its depth from whichever declaration has them.
// run: --exact-depth --buffer y=int[2] --launch 'w()|k(y)' --print y
// out: y = 7 6
#pragma OPENCL EXTENSION cl_intel_channels : enable
extern channel int c[], go;
int get(void) { return read_channel_intel(c[1]); }
channel int c[2] __attribute__((depth(4))), go;
kernel void w() { for (int i=0;i<4;i++) write_channel_intel(c[1], i); write_channel_intel(go, 7); }
kernel void k(global int *y) { extern channel int go; y[0] = read_channel_intel(go); for (int i=0;i<4;i++) y[1]+=get(); }

// A pipeline with a serial endless kernel waits behind another. The first launch of that kernel must serve no part of it.
// run: --buffer y=int[4] --buffer z=int[4] --launch 'feed(4) | scale(2) | store(y, 4)' --launch 'feed(4) | scale(3) | store(z, 4)'
// run: --print y --print z
// out: y = 2 6 12 20
// out: z = 3 9 18 30
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i + 1); }
kernel void scale(int gain) { for (int sum = 0;;) write_channel_intel(out, sum += gain * read_channel_intel(in)); }
kernel void store(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }

// An endless kernel serves with the arguments of its latest launch, even if that went straight to the driver.
// run: --buffer y=int[4] --buffer z=int[4] --launch 'feed(4) | scale(2) | store(y, 4)' --launch 'feed(4) | store(z, 4)'
// run: --launch 'feed(4) | scale(3) | store(y, 4)' --launch 'feed(4) | store(y, 4)' --repeat 1 --print y --print z
// out: y = 3 6 9 12
// out: z = 2 4 6 8
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i + 1); }
kernel void scale(int gain) { for (;;) write_channel_intel(out, gain * read_channel_intel(in)); }
kernel void store(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }

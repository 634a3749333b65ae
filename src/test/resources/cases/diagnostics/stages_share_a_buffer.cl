// Two channel kernels run side by side, and one reads a buffer that the other is still writing. Nothing warns, not even --races.
// run: --buffer t=int[4] --buffer y=int[4] --launch 'give(t) | take(t, y)' --races --print y
// says: warning
// needs: ONE_DRIVER
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void give(global int *t) { for (int i = 0; i < 4; i++) { write_channel_intel(link, i); t[i] = 1; } }
kernel void take(global int *t, global int *y) { for (int i = 0; i < 4; i++) y[i] = t[3 - read_channel_intel(link)]; }

// A design that hangs at its declared depths has no cycle count.
// run: --buffer y=int[1] --launch 'send(64) | receive(y, 48)' --cycles
// exit: 1
// says: it finishes with depth(16) on 'link'
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(4)));
kernel void send(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); } // <- here
kernel void receive(global int *y, int n) { for (int i = 0; i < n; i++) *y += read_channel_intel(link); }

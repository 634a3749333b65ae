// Newer versions of clang refuse "a < b < c", so the parentheses must stay.
// run: --buffer x=int:1,2,3 --launch 'send(x) | keep(x)' --print x
// out: x = 1 0 3
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int2 link;
kernel void send(global const int *x) { write_channel_intel(link, (int2)((x[2] > x[1]) < x[1], (x[0] < x[1]) > x[0])); }
kernel void keep(global int *x) { vstore2(read_channel_intel(link), 0, x); }

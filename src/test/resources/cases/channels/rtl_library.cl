// A function from an RTL library is refused at its line.
// check:
// exit: 1
// says: RTL
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
int in_verilog(int value);
kernel void feed(void) { write_channel_intel(link, in_verilog(1)); } // <- here
kernel void drain(global int *y) { *y = read_channel_intel(link); }

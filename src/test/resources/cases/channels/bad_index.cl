// An index outside a channel array is an error at its line.
// run: --fallback always --launch 'feed(2) | drain()'
// exit: 1
// says: outside
// says: lanes
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int lanes[2];
kernel void feed(int lane) { write_channel_intel(lanes[lane], 1); } // <- here
kernel void drain(void) { read_channel_intel(lanes[0]); read_channel_intel(lanes[1]); }

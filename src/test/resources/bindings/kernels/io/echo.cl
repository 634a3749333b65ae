#pragma OPENCL EXTENSION cl_intel_channels : enable
#include "../shapes.h"

channel point_t in __attribute__((io("points-in")));
channel float out __attribute__((io("out")));

kernel void echo(void) { write_channel_intel(out, read_channel_intel(in).position.z); }

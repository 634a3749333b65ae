#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { float re, im; } Pair;
channel Pair out __attribute__((io("out")));
kernel void swap(global const float *restrict x) {
  for (int i = 0; i < 1000; i++) write_channel_intel(out, (Pair){x[2 * i + 1], x[2 * i]});
}

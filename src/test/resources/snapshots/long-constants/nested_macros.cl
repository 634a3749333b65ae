#pragma OPENCL EXTENSION cl_intel_channels : enable
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL(a, b) (((a) + (b) - 1) / (b))
#define DEPTH MAX(MAX(CEIL(100, 3), CEIL(70, 2)), CEIL(9, 4))
channel long out __attribute__((io("out")));
kernel void sizes(int i) {
  write_channel_intel(out, i % DEPTH + CEIL(7, 2));
  write_channel_intel(out, 0u - DEPTH);
  write_channel_intel(out, i * (0.5f * DEPTH));
}

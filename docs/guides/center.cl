// The design of fpga-design.md. It subtracts from each frame of 16 samples the frame's mean.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#ifndef DEPTH
#define DEPTH 4
#endif
channel int samples __attribute__((depth(DEPTH)));
channel int means;

kernel void measure(global const int *restrict x, int frames) {
  for (int f = 0; f < frames; f++) {
    int sum = 0;
    for (int i = 0; i < 16; i++) {
      sum += x[16 * f + i];
      write_channel_intel(samples, x[16 * f + i]);
    }
    write_channel_intel(means, sum / 16);
  }
}

kernel void subtract(global int *restrict y, int frames) {
  for (int f = 0; f < frames; f++) {
    int mean = read_channel_intel(means);
    for (int i = 0; i < 16; i++) y[16 * f + i] = read_channel_intel(samples) - mean;
  }
}

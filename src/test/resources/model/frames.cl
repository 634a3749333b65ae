#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint frames __attribute__((depth(256)));

kernel void put(global const uint *x, int n, int shift) {
  for (int i = 0; i < n; i++) write_channel_intel(frames, x[i + shift]);
}

kernel void add(global uint *y, int n) {
  for (int i = 0; i < n; i++) y[i] += read_channel_intel(frames);
}

#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float loaded __attribute__((depth(64)));
channel float scaled __attribute__((depth(64)));
channel float bent __attribute__((depth(64)));

kernel void load(global const float *restrict x, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(loaded, x[i]);
}

kernel void scale(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(scaled, 2.5f * read_channel_intel(loaded) + 1.0f);
}

kernel void bend(int n) {
  for (int i = 0; i < n; i++) {
    float value = read_channel_intel(scaled);
    write_channel_intel(bent, value * value - 3.0f);
  }
}

kernel void store(global float *restrict y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(bent);
}

// The design of docs/workbench.md. It brings each frame of 8 samples to the same level.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#ifndef HELD
#define HELD 4
#endif
channel int samples, levels, scaled;
channel int held __attribute__((depth(HELD)));

kernel void wave(int frames) {
  for (int i = 0; i < 8 * frames; i++) write_channel_intel(samples, i % 12);
}

kernel void measure(int frames) {
  for (int f = 0; f < frames; f++) {
    int energy = 0, root = 0;
    for (int i = 0; i < 8; i++) {
      int v = read_channel_intel(samples);
      energy += v * v;
      write_channel_intel(held, v);
    }
    for (int bit = 8; bit > 0; bit /= 2)
      if ((root + bit) * (root + bit) <= energy / 8) root += bit;
    write_channel_intel(levels, root);
  }
}

kernel void scale(int frames) {
  for (int f = 0; f < frames; f++) {
    int level = read_channel_intel(levels), gain = 0;
    for (int bit = 64; bit > 0; bit /= 2)
      if ((gain + bit) * level <= 64) gain += bit;
    for (int i = 0; i < 8; i++) write_channel_intel(scaled, gain * read_channel_intel(held));
  }
}

kernel void store(global int *restrict y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(scaled);
}

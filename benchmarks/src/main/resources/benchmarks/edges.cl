// A Sobel filter with a line buffer, as a channel pipeline. The result for each pixel is that of the window which ends there.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define SIDE 8192
channel float pixels __attribute__((depth(64)));
channel float slopes __attribute__((depth(64)));

kernel void load(global const float *restrict x, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(pixels, x[i]);
}

kernel void sobel(int n) {
  float rows[2 * SIDE + 3] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int k = 2 * SIDE + 2; k > 0; k--) rows[k] = rows[k - 1];
    rows[0] = read_channel_intel(pixels);
    float dx = rows[0] + 2 * rows[SIDE] + rows[2 * SIDE] - rows[2] - 2 * rows[SIDE + 2] - rows[2 * SIDE + 2];
    float dy = rows[0] + 2 * rows[1] + rows[2] - rows[2 * SIDE] - 2 * rows[2 * SIDE + 1] - rows[2 * SIDE + 2];
    if (i >= 2 * SIDE + 2) write_channel_intel(slopes, fabs(dx) + fabs(dy));
  }
}

kernel void store(global float *restrict y, int n) {
  for (int i = 2 * SIDE + 2; i < n; i++) y[i] = read_channel_intel(slopes);
}

// A Sobel edge detector as it is written for an FPGA: one pixel a clock, through channels.
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel float3 colours __attribute__((depth(64)));
channel float greys __attribute__((depth(64)));
channel float slopes __attribute__((depth(64)));

#define PIXELS (WIDTH * HEIGHT)
// The window's centre is this many pixels behind its newest one.
#define DELAY (WIDTH + 1)

__attribute__((max_global_work_dim(0))) kernel void load(global const float *restrict planes) {
  for (int i = 0; i < PIXELS; i++) {
    write_channel_intel(colours, (float3)(planes[i], planes[PIXELS + i], planes[2 * PIXELS + i]));
  }
}

__attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void grey(void) {
  while (1) {
    float3 colour = read_channel_intel(colours);
    write_channel_intel(greys, 0.299f * colour.x + 0.587f * colour.y + 0.114f * colour.z);
  }
}

__attribute__((max_global_work_dim(0))) kernel void sobel(void) {
  float lines[2][WIDTH] = {{0}};
  float w[3][3] = {{0}};
  for (int i = 0, x = 0; i < PIXELS + DELAY; i++, x = x + 1 == WIDTH ? 0 : x + 1) {
#pragma unroll
    for (int row = 0; row < 3; row++) {
      w[row][0] = w[row][1];
      w[row][1] = w[row][2];
    }
    w[0][2] = lines[0][x];
    w[1][2] = lines[0][x] = lines[1][x];
    w[2][2] = lines[1][x] = i < PIXELS ? read_channel_intel(greys) : 0.0f;
    float dx = w[0][2] + 2 * w[1][2] + w[2][2] - w[0][0] - 2 * w[1][0] - w[2][0];
    float dy = w[2][0] + 2 * w[2][1] + w[2][2] - w[0][0] - 2 * w[0][1] - w[0][2];
    bool inside = x >= 2 && i >= 2 * WIDTH && i < PIXELS;
    if (i >= DELAY) write_channel_intel(slopes, inside ? sqrt(dx * dx + dy * dy) : 0.0f);
  }
}

__attribute__((max_global_work_dim(0))) kernel void store(global float *restrict edges) {
  for (int i = 0; i < PIXELS; i++) edges[i] = 1.0f - fmin(read_channel_intel(slopes), 1.0f);
}

#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float out __attribute__((io("out")));
kernel void stage(global const float *restrict x, int n) {
  float level = 0;
  for (int i = 0; i < n; i++) {
    level = 0.5f * level + x[i];
    write_channel_intel(out, level);
  }
}

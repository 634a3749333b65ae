#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float out __attribute__((io("out")));
kernel void stage(global const float *restrict x, int n) {
  float cells[4000] = {0};
  for (int i = 0; i < n; i++) {
    for (int j = 3999; j > 0; j--) cells[j] = cells[j - 1];
    cells[0] = x[i];
    write_channel_intel(out, cells[0] - cells[3999]);
  }
}

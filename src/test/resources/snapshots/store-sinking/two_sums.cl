#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int out __attribute__((io("out")));
kernel void running(global const int *restrict x, global int *restrict y, int n) {
  uint hash = 0;
  for (int i = 0; i < n; i++) {
    y[2 * i] = hash = 31 * hash + x[2 * i];
    y[2 * i + 1] = hash = 31 * hash + x[2 * i + 1];
    write_channel_intel(out, hash);
  }
}

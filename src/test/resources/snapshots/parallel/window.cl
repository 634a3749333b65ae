#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float out __attribute__((io("out")));
kernel void stage(global const float *restrict x, int n) {
  float last = 0;
  for (int i = 0; i < n; i++) {
    write_channel_intel(out, x[i] - last);
    last = x[i];
  }
}

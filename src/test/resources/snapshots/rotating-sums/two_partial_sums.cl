#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint terms;

kernel void total(global uint *y, int n) {
  uint partial[3] = {0};
  for (int i = 0; i < n; i++) {
    partial[2] = partial[0] + read_channel_intel(terms);
    for (int k = 0; k < 2; k++) partial[k] = partial[k + 1];
  }
  y[0] = partial[0];
  y[1] = partial[1];
}

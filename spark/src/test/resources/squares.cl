#pragma OPENCL EXTENSION cl_intel_channels : enable
channel long link __attribute__((depth(4096)));

kernel void feed(global const long *x, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(link, x[i]);
}

kernel void square(global long *y, int n) {
  for (int i = 0; i < n; i++) {
    long value = read_channel_intel(link);
    y[i] = value * value;
  }
}

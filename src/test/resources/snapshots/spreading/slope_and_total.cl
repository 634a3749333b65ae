#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in __attribute__((io("in")));
kernel void slope(global int *restrict y, global int *restrict total, int n) {
  int last = 0, sum = 0;
  for (int i = 0; i < n; i++) {
    int now = read_channel_intel(in);
    y[i] = now - last;
    last = now;
    sum += now;
  }
  *total = sum;
}

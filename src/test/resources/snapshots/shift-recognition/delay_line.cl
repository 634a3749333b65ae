#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float in __attribute__((io("in")));
channel float out __attribute__((io("out")));
kernel void echo(int n) {
  float line[100] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 99; k++) line[k] = line[k + 1];
    line[99] = read_channel_intel(in) + line[0] / 2;
    write_channel_intel(out, line[99]);
  }
}

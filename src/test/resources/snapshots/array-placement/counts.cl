#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uchar in __attribute__((io("in")));
channel int out __attribute__((io("out")));
kernel void seen_before(int n) {
  int counts[256];
  for (int i = 0; i < n; i++) write_channel_intel(out, counts[read_channel_intel(in)]++);
}

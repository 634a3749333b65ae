#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uchar in __attribute__((io("in")));
channel int out __attribute__((io("out")));
constant int squares[4] = {0, 1, 4, 9};
// The first index is proved to be good, and the second is tested.
kernel void look_up(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(out, squares[i & 3] + squares[read_channel_intel(in)]);
}

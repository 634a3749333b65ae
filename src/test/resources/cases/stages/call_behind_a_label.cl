// A jump reaches the channel calls in a branch that is never taken.
// run: --buffer y=int[2] --launch 'give(1) | take(y, 1)' --print y
// out: y = 7 8
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int first, second;
kernel void give(int way) {
  write_channel_intel(first, 7);
  switch (way) {
    if (0) { case 1: write_channel_intel(second, 8); }
  }
}
kernel void take(global int *y, int way) {
  y[0] = read_channel_intel(first);
  if (way) goto more;
  if (0) { more: y[1] = read_channel_intel(second); }
}

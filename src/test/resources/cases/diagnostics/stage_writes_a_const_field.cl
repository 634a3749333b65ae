// A field stays const in a stage.
// run: --buffer y=int[1] --launch 'feed(3) | drain(y)'
// exit: 1
// says: const
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) {
  struct { const int gain; } p = {n};
  p.gain++; // <- here
  write_channel_intel(link, n);
}
kernel void drain(global int *y) { *y = read_channel_intel(link); }

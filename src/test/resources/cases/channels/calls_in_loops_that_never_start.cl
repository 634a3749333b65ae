// A call in a loop that constants keep from starting does not make its kernel a second reader.
// run: --buffer y=int[2] --launch 'w()|k(y)' --launch 'o(y)' --print y
// out: y = 7 3
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
#define EXTRA 0
kernel void w() { write_channel_intel(c, 7); }
kernel void k(global int *y) { y[0] = read_channel_intel(c); }
kernel void o(global int *y) {
  while (EXTRA) y[1] = read_channel_intel(c);
  for (int i = 0; i < EXTRA; i++) y[1] = read_channel_intel(c);
  y[1] = 3;
}

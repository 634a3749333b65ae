// Work-items go in step through both loops of a macro, in a kernel whose shift register slides.
// run: --unchecked --buffer x=int:1,2,3 --buffer y=int[6] --launch 'last(x, 3, 1)@2/2 | drain(y, 6)' --print y
// out: y = 1 1 2 2 3 3
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
#define SEND(times, from) \
  for (int r = 0; r < times; r++) \
    for (int k = 0; k < 3; k++) write_channel_intel(link, window[from + k])
kernel void last(global const int *restrict x, int n, int times) {
  int window[100] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 99; k++) window[k] = window[k + 1];
    window[99] = x[i];
  }
  SEND(times, 97);
}
kernel void drain(global int *restrict y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link);
}

// Work-items go through a short loop in step, also in a kernel whose shift register slides.
// run: --unchecked --buffer x=int:1,2,3 --buffer y=int[6] --buffer z=int[3] --launch 'last(x, 3)@2/2 | drain(y, 6)' --launch 'last(x, 3) | drain(z, 3)' --print y --print z
// out: y = 1 1 2 2 3 3
// out: z = 1 2 3
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void last(global const int *restrict x, int n) {
  int window[100] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 99; k++) window[k] = window[k + 1];
    window[99] = x[i];
  }
  for (int k = 0; k < 3; k++) write_channel_intel(link, window[97 + k]);
}
kernel void drain(global int *restrict y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link);
}

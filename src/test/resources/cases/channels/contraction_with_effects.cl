// (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24 with one rounding, and 2^-11 with two. Neither effects nor checks change which.
// fallbacks: always
// run: --buffer x=float:1.000244140625,1 --buffer y=float:0,0,1 --buffer z=int[3] --launch 'feed(x) | sums(x, y, z, 0)' --print z
// out: z = -8193 -8193 -8193
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float link __attribute__((depth(2)));
kernel void feed(global const float *x) {
  write_channel_intel(link, x[1]);
  write_channel_intel(link, x[0]);
}
kernel void sums(global const float *x, global float *y, global int *z, int n) {
  float a = x[n];
  y[n] = x[n + 1] - x[n] * a;
  y[++n] = read_channel_intel(link) - read_channel_intel(link) * a;
  y[++n] -= a * a;
  for (int i = 0; i <= n; i++) z[i] = y[i] * 0x1p24f;
}

// In a braced list, a scalar for a vector member fills all its lanes.
// run: --buffer y=int[3] --launch 'feed(3) | keep(y, 3)' --print y
// out: y = 1 2 3
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void keep(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    int4 rows[2][1] = {{(int4)0}, {read_channel_intel(link)}};
    y[i] = rows[1][0].s3;
  }
}

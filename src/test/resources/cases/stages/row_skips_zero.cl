// Each row counts down past zero, and sends in all iterations but that one.
// run: --buffer x=uchar[300] --buffer y=int[300] --buffer z=int[1] --launch 'feed(x, 300) | rows(y, 300)' --launch 'last(y, z)' --print z
// out: z = -10
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uchar lengths;
channel int link;
kernel void feed(global const uchar *x, int n) {
  for (int row = 0; row < n; row++) {
    int length = x[row];
    write_channel_intel(lengths, length);
    for (int i = length; i > -2; i--) if (i != 0) write_channel_intel(link, i * 10);
  }
}
kernel void rows(global int *y, int n) {
  for (int row = 0; row < n; row++) {
    int sum = 0;
    for (int i = read_channel_intel(lengths); i > -2; i--) if (i != 0) sum += read_channel_intel(link);
    y[row] = sum;
  }
}
kernel void last(global const int *y, global int *z) { z[0] = y[299]; }

// Iterations that meet in memory keep their order.
// run: --buffer y=int[4] --buffer z=int[2] --launch 'feed(3000) | drain(y, z, 3000, 0)' --print y --print z
// out: y = 2999 0 0 0
// out: z = 2249999 2248499
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(512)));
kernel void feed(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(link, i);
}
kernel void drain(global int *y, global int *z, int n, int stride) {
  for (int i = 0; i < n; i++) {
    int value = read_channel_intel(link);
    y[i * stride] = value;
    z[1 - i % 2] += value - (i < 2);
  }
}

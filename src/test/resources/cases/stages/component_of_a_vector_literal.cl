// What follows a vector literal of one part belongs to the literal, so it gives a scalar here.
// run: --buffer y=int[3] --launch 'give(3) | take(y)' --print y
// out: y = 4 1 9
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void give(int n) {
  int4 v = n;
  float4 f = n;
  int4 equal = (int4)(v).y == n;
  write_channel_intel(link, (int)sizeof((int4)(v).y));
  write_channel_intel(link, equal.x);
  write_channel_intel(link, (int)dot((float4)(f).x, (float4)(f).y));
}
kernel void take(global int *y) { for (int i = 0; i < 3; i++) y[i] = read_channel_intel(link); }

// A stage may end by returning a call of a void function.
// run: --exact-depth --buffer y=int[3] --launch 'feed(7) | drain(y)' --print y
// out: y = 7 8 9
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
kernel void feed(int first) {
  write_channel_intel(c, first);
  return write_channel_intel(c, first + 1);
}
void finish(global int *y) { y[2] = y[1] + 1; }
kernel void drain(global int *y) {
  for (int i = 0; i < 2; i++) y[i] = read_channel_intel(c);
  return finish(y);
}

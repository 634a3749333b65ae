// Launched kernels that never end serve two later launches, and keep their state.
// run: --buffer y=int[3] --buffer z=int[3] --launch 'total() | store(y)' --launch 'feed(1)' --launch 'feed(100)' --print y
// out: y = 100 201 303
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
kernel void feed(int from) {
  for (int i = 0; i < 3; i++) write_channel_intel(in, from + i);
}
kernel void total(void) {
  int sum = -6;
  while (1) write_channel_intel(out, sum += read_channel_intel(in));
}
kernel void store(global int *y) {
  for (int i = 0;; i++) y[i % 3] = read_channel_intel(out);
}

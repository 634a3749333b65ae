// The second take is ready before the server's first launch has ended, and the second feed waits for that end.
// run: --buffer step=int:7 --buffer y=int[2] --launch 'feed(300000) | add(step) | take(y, 300000)' --launch 'feed(4)' --launch 'take(y, 4)' --print y
// out: y = 9 10
// needs: SPEED
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
kernel void add(global int *step) {
  for (;;) write_channel_intel(out, read_channel_intel(in) + atomic_add(step, 0));
}
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i); }
kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) y[i & 1] = read_channel_intel(out); }

// A stage waits for two flags that another sets: in a statement expression, and in a helper's loop of a goto.
// run: --buffer flags=int[2] --buffer y=int[1] --launch 'wait(flags, y) | raise(flags)' --print y
// out: y = 18
// fallbacks: always
// undefined:
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
int awaited(volatile global int *flag) {
again:
  if (*flag == 0) goto again;
  return *flag;
}
kernel void wait(volatile global int *flags, global int *y) {
  write_channel_intel(link, 7);
  int first = ({ while (flags[0] == 0) {} flags[0]; });
  write_channel_intel(link, 11);
  y[0] = first + awaited(flags + 1);
}
kernel void raise(volatile global int *flags) {
  flags[0] = read_channel_intel(link);
  flags[1] = read_channel_intel(link);
}

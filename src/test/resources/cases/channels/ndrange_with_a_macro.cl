// The do ... while (0) of a macro is no loop, so it does not change the order of work-items.
// run: --buffer y=int[4] --buffer z=int[8] --launch 'odd()@4/4 | drain(y, 4)' --launch 'twice()@4/4 | take(z, 8)' --print y --print z
// out: y = 0 1 2 3
// out: z = 0 10 1 11 2 12 3 13
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link, pairs;
#define SEND(to, v) do { write_channel_intel(to, v); } while (0)
kernel void odd(void) {
  int id = get_local_id(0);
  if (id & 1) SEND(link, id);
  else write_channel_intel(link, id);
}
kernel void twice(void) {
  SEND(pairs, get_local_id(0));
  SEND(pairs, 10 + get_local_id(0));
}
kernel void drain(global int *restrict y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link);
}
kernel void take(global int *restrict y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(pairs);
}

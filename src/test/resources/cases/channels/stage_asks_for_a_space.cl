// A stage's local memory lies in global memory, so to_local would give null.
// run: --buffer y=int[1] --launch 'feed(1) | take(y)' --print y
// exit: 1
// says: to_local cannot answer
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
int is_global(int *p) { return to_global(p) != 0; }
int is_local(int *p) { return to_local(p) != 0; } // <- here
kernel void take(global int *y) {
  local int own[1];
  y[0] = read_channel_intel(link) + is_global(y) + is_local(own);
}

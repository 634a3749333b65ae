// Work-groups give the serial form's order: past a barrier that is not reached, and with a call in a loop's head.
// run: --buffer x=int[2] --buffer y=int[6] --buffer z=int[6] --launch 'skip(x, 2)@256/2 | first(y, 512)'
// run: --launch 'head(1)@256/2 | second(z, 512)' --print y --print z
// out: y = 0 100 1 101 0 100
// out: z = 0 100 1 101 0 100
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int a, b;
kernel void skip(global const int *x, int n) {
  write_channel_intel(a, get_local_id(0));
  for (int i = 0; i < n; i++) if (x[i]) barrier(CLK_LOCAL_MEM_FENCE);
  write_channel_intel(a, 100 + get_local_id(0));
}
kernel void head(int n) {
  int i = 0;
  for (write_channel_intel(b, get_local_id(0)); i < n; i++) write_channel_intel(b, 100 + get_local_id(0));
}
kernel void first(global int *y, int n) {
  for (int i = 0; i < n; i++) { int v = read_channel_intel(a); if (i < 6) y[i] = v; }
}
kernel void second(global int *y, int n) {
  for (int i = 0; i < n; i++) { int v = read_channel_intel(b); if (i < 6) y[i] = v; }
}

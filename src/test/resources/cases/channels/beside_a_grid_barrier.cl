// A stage keeps a pointer while it waits, in a program whose other kernel has a grid barrier and keeps none.
// run: --buffer y=int[3] --exact-depth --launch 'give(3) | take(y, 3)' --launch 'twice(y)@3' --print y
// out: y = 0 2 4
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void give(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
kernel void take(global int *y, int n) { for (global int *to = y; to < y + n; to++) *to = read_channel_intel(link); }
kernel void twice(global int *y) {
  grid_barrier();
  y[get_global_id(0)] *= 2;
}

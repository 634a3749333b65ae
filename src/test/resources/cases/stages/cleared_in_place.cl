// A stage clears the buffer that its feeder loads from. No value ties the store to the load before it.
// run: --buffer x=int[5000] --buffer y=int[1] --launch 'make(x)@5000' --launch 'feed(x, 5000) | total(x, y, 5000)' --print y
// out: y = 12502500
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void make(global int *x) { x[get_global_id(0)] = get_global_id(0) + 1; }
kernel void feed(global const int *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
kernel void total(global int *x, global int *y, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    sum += read_channel_intel(link);
    mem_fence(CLK_CHANNEL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    x[i] = 0;
  }
  y[0] = sum;
}

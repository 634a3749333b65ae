// A prefetch and a fence do nothing in a stage, but their arguments are evaluated.
// run: --buffer x=int[8] --buffer y=int[4] --buffer z=int[4] --launch 'feed(4) | ahead(x, y, 4)' --launch 'feed_other(4) | fenced(z, 4)' --print y --print z
// out: y = 21 42 63 84
// out: z = 11 22 33 44
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link, other;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void feed_other(int n) { for (int i = 0; i < n; i++) write_channel_intel(other, i + 1); }
kernel void ahead(global const int *x, global int *y, int n) {
  for (int i = 0, k = 0; i < n; i++) {
    prefetch(&x[k++], 1);
    prefetch(&x[k++], 1);
    y[i] = read_channel_intel(link) + 10 * k;
  }
}
kernel void fenced(global int *z, int n) {
  for (int i = 0, k = 0; i < n; i++) {
    mem_fence((k++, CLK_GLOBAL_MEM_FENCE));
    atomic_add(&z[i], read_channel_intel(other) + 10 * k);
  }
}

// The end of one struct's array is not the start of the next one's, and a null pointer keeps its type.
// run: --buffer y=int[4096] --buffer z=int[2] --launch 'send(4096) | take(y, 4096)' --launch 'ends(y, z)' --print z
// out: z = 16 4111
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
typedef struct { int a[2], b[2]; } Pair;
int get(int *p) { return *p; }
kernel void send(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(link, get(&i) + (size_t)((Pair *)0 + 1));
}
kernel void take(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    Pair pairs[2] = {{{i}}};
    y[i] = read_channel_intel(link) + 1000 * (pairs[0].a + 2 == pairs[1].a);
  }
}
kernel void ends(global const int *y, global int *z) { z[0] = y[0], z[1] = y[4095]; }

// An autorun kernel feeds two readers, of which one stops early.
// run: --fallback always --buffer y=int[2] --buffer z=int[4] --launch 'feed(4) | few(y, 2) | all_of(z, 4)' --print y --print z
// out: y = 1 4
// out: z = 1 4 13 40
// fallbacks: auto
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, left __attribute__((depth(8))), right;

kernel void feed(int n) { for (int i = 0, v = 0; i < n; i++) write_channel_intel(in, v = 3 * v + 1); }

__attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void tee(void) {
  while (1) {
    int v = read_channel_intel(in);
    write_channel_intel(left, v);
    write_channel_intel(right, v);
  }
}

kernel void few(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(left); }
kernel void all_of(global int *z, int n) { for (int i = 0; i < n; i++) z[i] = read_channel_intel(right); }

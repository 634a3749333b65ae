// The first stage comes back to what the last has stored. The one between them must not wait for a whole pass.
// run: --buffer x=int[16384] --buffer y=uint[1] --launch 'feed(x, 16384, 8) | recall(16384, 8) | store(x, 16384, 8)'
// run: --launch 'total(x, y, 16384)' --print y
// out: y = 1062313504
// needs: SPEED
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
kernel void feed(global const int *x, int n, int passes) {
  for (int pass = 0; pass < passes; pass++)
    for (int i = 0; i < n; i++) write_channel_intel(in, x[i] + i);
}
kernel void recall(int n, int passes) {
  for (int pass = 0; pass < passes; pass++) {
    int last[32] = {0};
    for (int i = 0; i < n; i++) {
      int value = read_channel_intel(in);
      write_channel_intel(out, last[value & 31] + 1);
      last[value & 31] = value;
    }
  }
}
kernel void store(global int *x, int n, int passes) {
  for (int pass = 0; pass < passes; pass++)
    for (int i = 0; i < n; i++) x[i] = read_channel_intel(out);
}
kernel void total(global const int *x, global uint *y, int n) { for (int i = 0; i < n; i++) y[0] += x[i]; }

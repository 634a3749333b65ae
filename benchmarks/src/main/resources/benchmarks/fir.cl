// A filter of 32 taps with a shift register, and then an integer sum.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int samples __attribute__((depth(64)));
channel int filtered __attribute__((depth(64)));

kernel void load(global const int *restrict x, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(samples, x[i]);
}

kernel void filter(constant int *restrict weights, int n) {
  int taps[32] = {0};
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int k = 31; k > 0; k--) taps[k] = taps[k - 1];
    taps[0] = read_channel_intel(samples);
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 32; k++) sum += weights[k] * taps[k];
    write_channel_intel(filtered, sum);
  }
}

kernel void total(global long *restrict y, int n) {
  long sum = 0;
  for (int i = 0; i < n; i++) sum += abs(read_channel_intel(filtered));
  *y = sum;
}

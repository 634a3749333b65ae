#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { int count; float sum; } Tally;
channel float in __attribute__((io("in")));
void add(Tally *tally, float value) {
  if (value < 0) return;
  tally->count++;
  tally->sum += value;
}
kernel void mean(global float *y, int n) {
  Tally tally = {0};
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 2; k++) add(&tally, read_channel_intel(in));
  y[0] = tally.sum / tally.count;
}

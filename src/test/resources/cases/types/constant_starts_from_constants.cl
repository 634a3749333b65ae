// A constant starts from earlier ones.
// run: --buffer y=float[4] --launch 'give(4) | take(y, 4)' --print y
// out: y = 0.75 1.5 0.0 3.0
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
constant float unit = 0.75;
constant float twice = 2 * unit;
constant float weights[4] = {unit, twice, [3] = twice * 2};
channel float link;
kernel void give(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, weights[i]); }
kernel void take(global float *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }

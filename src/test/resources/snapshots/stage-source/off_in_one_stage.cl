#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float c;
kernel void feed(float x) {
#pragma OPENCL FP_CONTRACT OFF
  write_channel_intel(c, x * x + 1);
}
kernel void drain(global float *y) { *y = read_channel_intel(c); }

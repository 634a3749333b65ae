// The data decides which store a load sees, so no value can be traced to its tick. But each row starts anew.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int values;

kernel void rank(global int *y, int rows) {
  for (int row = 0; row < rows; row++) {
    int seen[256];
    for (int k = 0; k < 256; k++) seen[k] = 0;
    for (int i = 0; i < 64; i++) y[row * 64 + i] = seen[read_channel_intel(values) & 255]++;
  }
}

// A kernel and its parameter together spell a keyword, and tables have the names of temporaries.
// run: --buffer y=int[4] --launch 'vec(1, 4) | take(y, 4)' --print y
// out: y = 63 630 63 630
// silent:
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
constant int v4[] = {1, 10}, v5[] = {2, 20}, v6[] = {4, 40}, v7[] = {8, 80}, v8[] = {16, 160}, v9[] = {32, 320};
kernel void vec(int step, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i * step); }
kernel void take(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    int k = read_channel_intel(link) & 1;
    y[i] = v4[k] + v5[k] + v6[k] + v7[k] + v8[k] + v9[k];
  }
}

// A part of a shift register is shifted once more now and then. The tap lies outside that part.
// run: --buffer y=int[4] --launch 'feed(300) | delay(y, 300)' --print y
// out: y = 208 209 210 211
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void delay(global int *y, int n) {
  int line[100] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 99; k++) line[k] = line[k + 1];
    line[99] = read_channel_intel(link);
    if (i % 4 == 0)
      for (int k = 40; k < 90; k++) line[k] = line[k + 1];
    if (i >= n - 4) y[i - (n - 4)] = line[0];
  }
}

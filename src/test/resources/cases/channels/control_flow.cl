// Suspend points in a switch, a do-while, a goto loop and a helper that returns early.
// run: --buffer y=int[6] --launch 'feed(40) | walk(y)' --print y
// out: y = 2 7 600 3 34 289
// The values come from Intel's FPGA emulator.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
int next_even(void) {
  for (;;) {
    int value = read_channel_intel(link);
    if (value % 2 == 0) return value;
  }
}
kernel void feed(int n) {
  int i = 0;
again:
  write_channel_intel(link, ++i);
  if (i < n) goto again;
}
kernel void walk(global int *y) {
  for (int i = 0; i < 4; i++) {
    switch (i) {
      case 0: y[0] += next_even();
      case 1: y[1] += read_channel_intel(link); break;
      default: if (i == 2) continue; y[2] = next_even() * 100;
    }
    y[3]++;
  }
  int last;
  do {
    if (y[4]++ & 1) continue;
    y[5] += y[4];
  } while ((last = read_channel_intel(link)) < 40);
}

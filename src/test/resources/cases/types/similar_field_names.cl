// The fields a.b and a_b stay apart when their struct is split into variables.
// run: --buffer y=int[3] --launch 'feed(3) | keep(y, 3)' --print y
// out: y = 17 27 37
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { struct { int b; } a; int a_b; } Both;
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
kernel void keep(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    Both both = {{read_channel_intel(link)}, 7};
    y[i] = both.a.b * 10 + both.a_b;
  }
}

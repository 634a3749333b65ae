// A vector in a packed struct is not aligned, neither in a channel nor in a buffer.
// run: --options=-cl-opt-disable --buffer x=uchar[51] --buffer y=int[3] --launch 'feed(x, 3) | keep(y, 3)' --print y
// out: y = 1 3 5
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct __attribute__((packed)) { char tag; int4 v; } Packed;
channel Packed link;
kernel void feed(global const Packed *x, int n) {
  for (int i = 0; i < n; i++) {
    Packed p = x[i];
    p.tag = i;
    p.v += i + 1;
    write_channel_intel(link, p);
  }
}
kernel void keep(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    Packed p = read_channel_intel(link);
    y[i] = p.tag + p.v.w;
  }
}

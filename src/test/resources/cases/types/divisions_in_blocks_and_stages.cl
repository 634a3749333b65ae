// Blocks and channel stages divide by zero, and the least number by -1. OpenCL promises no trap.
// run: --buffer a=int:45,45,-2147483648 --buffer b=int:7,0,-1 --buffer q=int[9] --buffer r=int[6] --buffer y=int[5]
// run: --launch 'blocks(a, b, q)@3/1' --launch 'feed(a, b, 3) | keep(r, 6)' --launch 'first(q, r, y)' --print y
// out: y = 6 3 6 6 3
// fallbacks: always
// needs: SOUND_COMPILER
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
int (^const lasting)(int, int) = ^(int a, int b) { return a / b; };
kernel void blocks(global const int *a, global const int *b, global int *q) {
  int i = get_global_id(0), d = b[i];
  int (^rest)(int) = ^(int n) { return n % d; };
  int (^open)(int) = ^int(int n) { return n / (d + CLK_ADDRESS_NONE); };
  q[3 * i] = lasting(a[i], d);
  q[3 * i + 1] = rest(a[i]);
  q[3 * i + 2] = open(a[i]);
}
kernel void feed(global const int *a, global const int *b, int n) {
  for (int i = 0; i < n; i++) {
    write_channel_intel(link, a[i] / b[i]);
    write_channel_intel(link, ((int2)(a[i]) % (int2)(b[i])).y);
  }
}
kernel void keep(global int *r, int n) { for (int i = 0; i < n; i++) r[i] = read_channel_intel(link); }
kernel void first(global const int *q, global const int *r, global int *y) {
  for (int i = 0; i < 5; i++) y[i] = i < 3 ? q[i] : r[i - 3];
}

// Intel's arbitrary-precision integers wrap at their widths, and an operation has the width of its wider operand.
// run: --buffer y=long[14] --launch 'give(y, 300) | take(y)' --print y
// out: y = -112 90000 90000 15 0 -8 2 0 1 -1 -549755813888 3 5 4
#include "ihc_apint.h"
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef unsigned int __attribute__((__ap_int(3))) three_bits;
typedef struct { uint4_t low; int40_t wide; } Pair;
constant three_bits table[2] = {11, 13};
channel uint3_t link;
uint2_t next(uint2_t value) { return value + 1; }
kernel void give(global long *y, int n) {
  int10_t a = n, b = n;
  y[0] = a * b;
  y[1] = (int20_t)a * b;
  y[2] = a * n;
  ap_uint<4> count[2] = {15, 7};
  int i = 0;
  y[3] = count[i++]++;
  y[4] = count[0];
  y[5] = (ap_int<2 + 2>)(count[i] += 1);
  y[6] = next(5);
  uint10_t large = 1000;
  int10_t minus = -1;
  y[7] = minus < large;
  y[8] = minus < 1000;
  y[9] = minus >> 3;
  Pair pair = {19, 1L << 39};
  y[10] = pair.wide;
  y[11] = pair.low;
  y[12] = table[1];
  write_channel_intel(link, n);
}
kernel void take(global long *y) { y[13] = read_channel_intel(link); }

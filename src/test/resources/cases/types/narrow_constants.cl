// Constants wrap as variables do: 90000 is -112 in ten bits, and 20 is 4 in four.
// run: --buffer y=int[7] --launch 'give() | take(y)' --print y
// out: y = -112 -112 4 4 12 15 -1
// fallbacks: always
#include "ihc_apint.h"
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void give() {
  const int10_t a = 300;
  const uint4_t five = 5, four = 4;
  const int square = a * a;
  enum { SQUARE = a * a };
  char sized[five * four], cast[(uint4_t)20];
  const int shifted = (1 ? five : four * four) * four * (uint4_t)3, minus = -(uint4_t)1, one = (int1_t)1;
  int all[] = {square, SQUARE, sizeof sized, sizeof cast, shifted, minus, one};
  for (int i = 0; i < 7; i++) write_channel_intel(link, all[i]);
}
kernel void take(global int *y) { for (int i = 0; i < 7; i++) y[i] = read_channel_intel(link); }

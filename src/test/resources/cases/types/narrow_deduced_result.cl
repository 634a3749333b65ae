// A block without a written result type returns the narrow type of its sum.
// run: --buffer y=int[1] --launch 'add(y)' --print y
// out: y = 10
#include "ihc_apint.h"
kernel void add(global int *y) {
  uint4_t a = 9, b = 8;
  y[0] = (^{ return a + b; })() + a;
}

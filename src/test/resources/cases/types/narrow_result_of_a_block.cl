// A block's result has its own width, and not that of the function around it.
// run: --buffer y=int:100,9,0 --launch 'k(y)' --print y
// out: y = 10000 -7 -424
#include "ihc_apint.h"
int10_t f(global int *y) {
  int (^wide)(int) = ^int(int v) { return v * 100; };
  int4_t (^narrow)(int) = ^int4_t(int v) { return v; };
  y[0] = wide(y[0]);
  y[1] = narrow(y[1]);
  return 600;
}
kernel void k(global int *y) { y[2] = f(y); }

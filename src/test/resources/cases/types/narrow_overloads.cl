// The sum of two narrow integers chooses the narrow overload.
// run: --buffer y=int[3] --launch 'choose(y, 3)' --print y
// out: y = 1 2 1
#include "ihc_apint.h"
__attribute__((overloadable)) int which(uint4_t v) { return 1; }
__attribute__((overloadable)) int which(int v) { return 2; }
kernel void choose(global int *y, int n) {
  uint4_t a = n;
  y[0] = which(a + a);
  y[1] = which(a + 1);
  y[2] = which(-a);
}

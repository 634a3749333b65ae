// An operation on narrow integers keeps its type in an enumerator, before '?:' and inside __fpga_reg.
// run: --buffer y=int[6] --launch 'types(y, 15)' --print y
// out: y = 1 0 13 1 1 13
#include "ihc_apint.h"
enum { BELOW = (uint20_t)5 - 6, NEXT };
kernel void types(global int *y, int n) {
  uint4_t a = n;
  __typeof__(__fpga_reg(a + a)) held = 17;
  int all[] = {BELOW < 0, NEXT, (a + a ?: a) + a, sizeof(a + a ?: a), held, __fpga_reg(a + a) + a};
  for (int i = 0; i < 6; i++) y[i] = all[i];
}

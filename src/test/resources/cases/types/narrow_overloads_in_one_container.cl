// Narrow integers of different widths are different types for overloads, even if the same type stores them.
// run: --buffer y=int[8] --launch 'choose(y, 3)' --print y
// out: y = 4 5 8 5 4 5 8 1
#include "ihc_apint.h"
__attribute__((overloadable)) int which(uint4_t v) { return 4; }
__attribute__((overloadable)) int which(uint5_t v) { return 5; }
__attribute__((overloadable)) int which(uchar v) { return 8; }
__attribute__((overloadable)) int at(uint4_t *v) { return 4; }
__attribute__((overloadable)) int at(uint5_t *v) { return 5; }
__attribute__((overloadable)) int plain(uchar v) { return 8; }
__attribute__((overloadable)) int plain(int v) { return 32; }
__attribute__((overloadable)) int wraps(uint4_t v) { return v; }
__attribute__((overloadable)) int wraps(float v) { return -1; }
kernel void choose(global int *y, int n) {
  uint4_t a = n;
  uint5_t b = n, large = 17;
  uchar c = n;
  int all[] = {which(a), which(b), which(c), which(a + b), at(&a), at(&b), plain(a), wraps(large)};
  for (int i = 0; i < 8; i++) y[i] = all[i];
}

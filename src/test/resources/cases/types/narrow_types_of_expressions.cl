// An operation on narrow integers has the same type for typeof, for sizeof in a constant, and in the unused arm of a
// constant choice, as where it is computed.
// run: --buffer y=int[12] --launch 'types(y)' --print y
// out: y = 1 15 1 -1 1 1 -1 1 1 4 4 0
#include "ihc_apint.h"
kernel void types(global int *y) {
  uint4_t a = 9, b = 8;
  uint20_t wide = 3;
  int40_t huge = 1;
  const uint4_t five = 5, four = 4;
  __typeof__(a + b) sum = 17;
  __typeof__(-a) minus = -1;
  __typeof__(a ? a * b : b) choice = 17;
  __typeof__(wide + 1) ordinary = -1;
  __typeof__((y, a << 1)) shifted = 17;
  __typeof__(({ ~a; })) grouped = 17;
  __typeof__(a ? wide + 1 : 0) nested = -1;
  char sized[sizeof(a + b)];
  enum { SHIFTED = sizeof(a << 1) };
  const int product = (1 ? five : a * b) * four;
  __typeof__(huge * 2) lost = 1L << 40;
  int all[] = {sum, minus, choice, ordinary < 0 ? -1 : 1, shifted, grouped, nested < 0 ? -1 : 1,
               sizeof sized, SHIFTED, sizeof(char[product]), sizeof(a < b), lost != 0};
  for (int i = 0; i < 12; i++) y[i] = all[i];
}

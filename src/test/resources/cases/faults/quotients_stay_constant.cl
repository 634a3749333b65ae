// run: --buffer y=int[2] --launch 'k(y)@1' --print y
// out: y = 4 7
// Only the driver knows these divisors, and it needs each quotient as a constant.
kernel void k(global int *y) {
  const int asserted = 8 / (int)M_E_F, copies = 8 / (int)M_E_F, place = 2 / (int)M_E_F;
  _Static_assert(4 / (int)M_E_F == 2, "a quotient");
  _Static_assert(asserted == 4, "a variable");
  int a[4] = {[place] = 7};
#pragma unroll copies
  for (int i = 0; i < 4; i++) y[0]++;
  y[1] = a[1];
}

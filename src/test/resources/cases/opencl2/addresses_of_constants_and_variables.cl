// run: --buffer y=int[12] --launch 'k(y)@1' --print y
// out: y = 8 1 2 3 15 9 16 1 1 0 4 16
// fallbacks: always
// Constants have addresses and hold them, overloads take generic pointers, and a sum keeps the sign of a zero.
// The check of t[1] in a helper subtracts two addresses of one local variable.
int x[2] = {7, 8};
global int *constant second = x + 1;
global int *constant *constant chain = &second;
const int three = 3;

__attribute__((overloadable)) int space(const global int *p) { return 1; }
__attribute__((overloadable)) int space(const private int *p) { return 2; }

__attribute__((overloadable)) int *after(int *p) { return p + 1; }
__attribute__((overloadable)) float *after(float *p) { return p; }

// Only the driver knows the type of the product.
__attribute__((overloadable)) int at(int *p, int i) { return p[i]; }
__attribute__((overloadable)) int at(int *p, long i) { return at(p, (int)i * __builtin_constant_p(1)) + 7; }

%:define JOIN(a, b) a %:%: b

kernel void k(global int *y) {
  int own = 0;
  const int fixed = 3;
  local int t[2];
  y[0] = *second;
  y[1] = space(&three);
  y[2] = space(&own);
  int (^get)(void) = ^{ const int *p = &fixed; return *p; };
  y[3] = get();
  y[4] = at(y, 0L);
  *after(t) = 9;
  y[5] = t[1];
  y[6] = JOIN(a, t)(t, 1L);
  float zero = -0.0f * y[1];
  y[7] = as_uint(work_group_reduce_add(zero)) >> 31;
  y[8] = as_uint(sub_group_scan_inclusive_add(zero)) >> 31;
  y[9] = as_uint(work_group_scan_exclusive_add(zero)) >> 31;
  global int *constant *link = &second;
  y[11] = **link + **chain;
#line 1 "abc"
  y[10] = sizeof(__FILE__);
}

// Where the driver chooses an overload, it sees that a field is const.
// run: --buffer y=int[2] --launch 'k(y)' --print y
// out: y = 1 2
// needs: WIDE_LONG_LONG
struct S { const int c; int d; };
__attribute__((overloadable)) int f(const int *p, long long n) { return 1; }
__attribute__((overloadable)) int f(int *p, long long n) { return 2; }
kernel void k(global int *y) { struct S s = {1, 2}; y[0] = f(&s.c, 1LL); y[1] = f(&s.d, 1LL); }

// A stage stores a struct with const fields, and the driver still chooses overloads by them.
// run: --buffer y=int[5] --launch 'w()|k(y)' --print y
// out: y = 1 2 1 1 9
// needs: WIDE_LONG_LONG
#pragma OPENCL EXTENSION cl_intel_channels : enable
struct Inner { int v[2]; };
struct S { const int c; int d; const int row[2]; const struct Inner inner; };
channel struct S a;
__attribute__((overloadable)) int f(const int *p, long long n) { return 1; }
__attribute__((overloadable)) int f(int *p, long long n) { return 2; }
kernel void w() { struct S s = {4, 5}; write_channel_intel(a, s); }
kernel void k(global int *y) {
  struct S s = read_channel_intel(a);
  y[0] = f(&s.c, 1LL);
  y[1] = f(&s.d, 1LL);
  y[2] = f(s.row, 1LL);
  y[3] = f(s.inner.v, 1LL);
  y[4] = s.c + s.d;
}

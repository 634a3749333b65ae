// A vector literal repeats a true bool as 1, also if only the driver knows that it is a bool.
// run: --buffer y=int[3] --launch 'k(y, 1)@1' --print y
// out: y = 1 -1 7
__attribute__((overloadable)) bool on(int a) { return a; }
__attribute__((overloadable)) bool on(float a) { return a; }
__attribute__((overloadable)) int4 four(int a) { return 7; }
__attribute__((overloadable)) int4 four(float a) { return 8; }
kernel void k(global int *y, int one) {
  y[0] = ((int4)(on(__builtin_abs(one)))).x;
  y[1] = ((int4)on(__builtin_abs(one))).y;
  y[2] = ((int4)(four(__builtin_abs(one)))).z;
}

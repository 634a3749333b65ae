// The number 0 may stand for a pointer, unless another overload takes it as a number.
// run: --buffer x=int:1,2,3 --buffer y=int[4] --launch 'pick(x, y)' --print y
// out: y = 3 7 8 1
// silent:
int __attribute__((overloadable)) at(global int *p, int i) { return p ? p[i] : i; }
int __attribute__((overloadable)) at(int i) { return i; }
int __attribute__((overloadable)) first(global int *p) { return *p; }
int __attribute__((overloadable)) first(int number) { return 8; }
kernel void pick(global int *x, global int *y) {
  y[0] = at(x, 2);
  y[1] = at(0, at(7));
  y[2] = first(0);
  y[3] = first(x);
}

// A pointer keeps its space when it is read as another member.
// run: --buffer y=int[1] --launch 'ask(y)' --print y
// out: y = 1
// fallbacks: always
kernel void ask(global int *y) {
  union { int *signs; uint *bits; } either;
  either.bits = (uint *)y;
  y[0] = to_global(either.signs) != 0;
}

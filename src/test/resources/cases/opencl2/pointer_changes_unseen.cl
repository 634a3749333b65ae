// A pointer gets another space through a sum of pointers.
// run: --buffer y=int[1] --launch 'ask(y)' --print y
// out: y = 1
// fallbacks: always
kernel void ask(global int *y) {
  int own;
  int *table[2] = {&own, &own};
  *(table + 1) = y;
  y[0] = to_global(table[1]) != 0;
}

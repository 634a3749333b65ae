// The parts of a const struct or array whose address is taken are constants in later initialisers.
// fallbacks: always
// run: --buffer y=int[5] --launch 'use(y)' --print y
// out: y = 7 5 4 7 1
typedef struct { int a; float b; int c[2]; } Settings;
const Settings settings = {1, 2.5f, {3, 4}};
const int table[3] = {5, 6, 7};
constant int sum = table[1] + settings.a;
constant float twice = settings.b * 2;
const int last = settings.c[1];
global const int *inner = &table[settings.a + 1];
int load(const int *p) { return *p; }
kernel void use(global int *y) {
  y[0] = sum;
  y[1] = twice;
  y[2] = last;
  y[3] = inner == table + 2 ? *inner : -1;
  y[4] = load(&settings.a);
}

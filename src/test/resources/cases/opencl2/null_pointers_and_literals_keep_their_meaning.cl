// A null pointer has a type, and a literal at program scope lasts.
// run: --options=-cl-std=CL2.0 --buffer y=int:1,0,0,0,0,0 --launch 'measure(y, 1)' --launch 'later(y)' --print y
// out: y = 1 8 8 16 8 12
typedef struct { long first; int second; } Pair;
global int *list = (global int[]){0, 0};
global Pair *pair = &(global Pair){4, 5};
kernel void measure(global int *y, int one) {
  int own = 2, *either = one ? (int *)y : &own;
  y[1] = *either * sizeof((int *)0);
  y[2] = (size_t)&((Pair *)0)->second;
  y[3] = (size_t)((Pair *)0 + one);
  y[4] = (char *)&((Pair *)0)[0].second - (char *)0;
  list[one] = 7;
}
kernel void later(global int *y) { y[5] = list[1] + pair->second; }

// An extern declaration stands for the object that a later line defines.
// run: --buffer y=int[3] --launch 'show(y)' --print y
// out: y = 5 20 9
// fallbacks: always
extern const int size;
extern const int table[3];
kernel void show(global int *y) {
  extern global int late;
  y[0] = size;
  y[1] = table[1];
  y[2] = late;
}
const int size = 5;
const int table[3] = {1, 20, 3};
global int late = 9;

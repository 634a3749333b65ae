// A struct that is only a value has arrays, which are indexed and used as pointers.
// run: --buffer y=int[6] --launch 'k(y, 0, 2)@1' --print y
// out: y = 7 5 7 8 7 4
typedef struct { int one[1]; short rows[1][3]; } Box;
typedef struct { const int fixed[1]; } Fixed;
Box box(int v) { return (Box){{v}, {{3, 4, 5}}}; }
Fixed fixed(int v) { return (Fixed){{v}}; }
kernel void k(global int *y, int zero, int two) {
  Box a = box(1), b = box(8);
  y[0] = box(7).one[zero];
  y[1] = box(7).rows[zero][two];
  y[2] = *box(7).one;
  y[3] = (zero ? a : b).one[zero];
  y[4] = fixed(7).fixed[zero];
  y[5] = *(box(7).rows[zero] + 1);
}

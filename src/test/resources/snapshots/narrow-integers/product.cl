kernel void k(global int *y) {
  ap_int<10> a = y[0], b = y[1];
  y[0] = a * b;
}

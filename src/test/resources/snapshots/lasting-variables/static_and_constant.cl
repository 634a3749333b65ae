kernel void k(global int *y) {
  static global int calls;
  constant int steps[2] = {3, 5};
  *y = steps[calls++ & 1];
}

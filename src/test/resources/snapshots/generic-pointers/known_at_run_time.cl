kernel void k(global int *y, local int *shared, int near) {
  int *p = y;
  if (near) p = shared;
  p[1] += 2;
}

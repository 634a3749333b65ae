void bump(int *p) { ++*p; }
kernel void k(global int *y, local int *shared) {
  bump(y);
  bump(shared);
}

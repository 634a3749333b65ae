// target: faulty
kernel void k(global int *y) {
  local int a;
  local int b;
  a = 1;
  b = 2;
  *y = a + b;
}

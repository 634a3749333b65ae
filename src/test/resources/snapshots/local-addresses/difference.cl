// target: faulty
ulong apart(local int *p, local int *q) { return (ulong)p - (ulong)q; }

kernel void k(global int *y) {
  local int t[2];
  t[1] = apart(t, t);
  *y = t[1];
}

// The launch has failed before the helpers' loops begin. Their pointers must still be usable.
// run: --buffer x=int[2] --buffer y=int[1] --launch 'mark(x, y, 1000)'
// exit: 1
// says: reads 'x' at the index 1000, but its length is 2
private int *find(private int *p, int wanted) {
  while (*p != wanted) p++;
  return p;
}
void locate(private int *p, int wanted, private int *private *found) {
  while (*p != wanted) p++;
  *found = p;
}
kernel void mark(global const int *x, global int *y, int n) {
  int table[1024];
  int bad = x[n]; // <- here
  for (int i = 0; i < 1024; i++) table[i] = i + bad;
  private int *second = 0;
  locate(table, n - 1, &second);
  *find(table, n) = 1;
  *second = 2;
  *y = table[n] + table[n - 1];
}

// The pointer argument of a kernel that the program calls is evaluated once.
// run: --buffer x=int:1,2,3 --buffer y=int[10] --launch 'spread(x, y)' --print y
// out: y = 3 1 2 3 1 2 3 1 2 3
kernel void put(global int *y, int value) { *y = value; }
kernel void spread(global const int *x, global int *y) {
  global int *p = y + 4;
  int next = 7;
  for (int i = 0; i < 3; i++) {
    put(y + 1 + atomic_inc(y), x[i]);
    put(p++, x[i]);
    put(&y[next++], x[i]);
  }
}

// The way through the barriers follows from the arguments, with a guard, branches and three pointers.
// run: --buffer a=int:1,2,3,4,5 --buffer b=int[5] --buffer c=int[5] --launch 'turn(a, b, c, 5, 4)@8/4' --print b
// out: b = 15 11 12 13 14
// fallbacks: auto
kernel void turn(global int *a, global int *b, global int *c, int n, uchar steps) {
  const int me = get_global_id(0);
  if (me >= n) return;
  for (int step = 1, added = 0; step <= steps; added += step++) {
    int value = a[(me + 1) % n];
    b[me] = step == steps ? value + added + step : value;
    global int *was = a;
    a = b, b = c, c = was;
    if (step % 2) grid_barrier();
    else grid_barrier();
  }
}

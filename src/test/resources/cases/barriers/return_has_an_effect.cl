// A kernel may return a call of a void function, and that call happens once.
// run: --buffer y=int[4] --buffer z=int[4] --launch 'followed(y, 2)@4/4' --launch 'resumed(z, 2)@4/4' --print y --print z
// out: y = 10 10 1 1
// out: z = 10 10 6 6
void count(global int *y) { y[get_global_id(0)] += 1; }
kernel void followed(global int *y, int n) {
  int i = get_global_id(0);
  if (i >= n) return count(y);
  y[i] = 5;
  grid_barrier();
  y[i] += 5;
}
kernel void resumed(global int *y, int n) {
  int i = get_global_id(0);
  y[i] = 5;
  if (i >= n) return count(y);
  grid_barrier();
  y[i] += 5;
}

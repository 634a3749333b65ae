// A pointer leads into a compound literal, which keeps what is stored in it.
// run: --buffer y=int[4] --unchecked --launch 'keep(y)@4/2' --print y
// out: y = 10 11 12 13
kernel void keep(global int *y) {
  int *p = (int[]){0, 10};
  p[0] = get_global_id(0);
  grid_barrier();
  y[get_global_id(0)] = p[0] + p[1];
}

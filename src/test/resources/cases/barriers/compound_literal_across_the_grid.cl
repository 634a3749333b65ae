// A pointer to a compound literal outlives a grid barrier.
// run: --buffer y=int[4] --launch 'keep(y)@4/2' --print y
// out: y = 0 3 6 9
// fallbacks: always
typedef struct { int a, b; } Pair;
kernel void keep(global int *y) {
  Pair *pair = &(Pair){get_global_id(0), 3};
  grid_barrier();
  y[get_global_id(0)] = pair->a * pair->b;
}

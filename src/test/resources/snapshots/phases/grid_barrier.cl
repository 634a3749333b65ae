kernel void mirror(global int *y) {
  int other = y[get_global_size(0) - 1 - get_global_id(0)];
  grid_barrier();
  y[get_global_id(0)] = other;
}

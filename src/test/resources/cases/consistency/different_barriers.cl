// Work-items that wait at different grid barriers are an error.
// run: --buffer y=int[4] --launch 'part(y)@4/2'
// exit: 1
// says: different
kernel void part(global int *y) {
  if (get_group_id(0) == 0) grid_barrier(); // <- here
  else grid_barrier();
  y[get_global_id(0)] = 1;
}

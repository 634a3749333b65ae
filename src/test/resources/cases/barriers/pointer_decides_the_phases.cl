// The host follows the way through the barriers: the first parameter is not null, and a fifth dimension has one work-item.
// run: --buffer y=int[4] --buffer z=int[4] --launch 'if_given(y)@4/2' --launch 'beyond(z)@4/2' --print y --print z
// out: y = 2 2 2 2
// out: z = 1 1 1 1
kernel void if_given(global int *y) {
  if (y) {
    y[get_global_id(0)] = 1;
    grid_barrier();
    y[get_global_id(0)] += 1;
  }
}
kernel void beyond(global int *y) {
  for (int k = 0; k < get_global_size(4); k++) {
    y[get_global_id(0)] += 1;
    grid_barrier();
  }
}

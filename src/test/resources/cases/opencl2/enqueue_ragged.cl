// A child range in two dimensions with an offset, which its group size does not divide.
// run: --buffer y=int[15] --launch 'parent(y)' --print y
// out: y = 4100 4100 4120 4120 2140 4100 4100 4120 4120 2140 2101 2101 2121 2121 1141
// The values come from Intel's CPU runtime.
kernel void parent(global int *y) {
  size_t offset[2] = {10, 20}, size[2] = {5, 3}, group[2] = {2, 2};
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_2D(offset, size, group), ^{
    int first = work_group_broadcast((int)get_global_id(0), 0, get_local_size(1) - 1);
    y[get_global_linear_id()] = 1000 * work_group_reduce_add(1) + 10 * first + get_group_id(1);
  });
}

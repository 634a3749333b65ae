// The parent's answers are those of the child.
// run: --buffer y=int[4] --launch 'parent(y)' --print y
// fallbacks: always
// out: y = 4 1 4 1
kernel void parent(global int *y) {
  void (^child)(void) = ^{
    if (get_global_id(0) == 0) vstore2((int2)(get_num_sub_groups(), get_max_sub_group_size()), 1, y);
  };
  ndrange_t range = ndrange_1D(8, 4);
  y[0] = get_kernel_sub_group_count_for_ndrange(range, child);
  y[1] = get_kernel_max_sub_group_size_for_ndrange(range, child);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, child);
}

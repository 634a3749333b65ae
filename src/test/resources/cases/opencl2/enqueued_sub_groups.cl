// The last group of the child is smaller, and still counts the sub-groups of a whole one.
// run: --buffer y=int[6] --launch 'parent(y)' --print y
// fallbacks: always
// out: y = 4 4 4 4 4 4
kernel void parent(global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(6, 4), ^{
    y[get_global_id(0)] = get_enqueued_num_sub_groups() * get_max_sub_group_size();
  });
}

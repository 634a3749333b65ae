// Only some work-items of a child reach a work-group function. With no group size given, each is a group of its own.
// run: --fallback always --buffer y=int[1] --launch 'parent(y)' --print y
// out: y = 9
kernel void parent(global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(6), ^{
    int id = get_global_id(0), sum = 0;
    if (id % 2) sum = work_group_reduce_add(id);
    if (get_local_id(0) == 0) atomic_add(y, sum);
  });
}

// run: --buffer y=int[4] --launch 'parent(y)' --print y
// exit: 1
// says: no fallback for a block that calls a kernel with sub-groups of a required size
// fallbacks: always
__attribute__((intel_reqd_sub_group_size(4))) kernel void sums(global int *y) { y[get_global_id(0)] = sub_group_reduce_add(1); }
kernel void parent(global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(4, 4), ^{ sums(y); }); // <- here
}

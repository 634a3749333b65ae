kernel void parent(global int *y, int n) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(n), ^{ y[get_global_id(0)] = n; });
}

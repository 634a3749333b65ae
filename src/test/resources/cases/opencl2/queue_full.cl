// A full device queue is an error that says how to enlarge it.
// run: --fallback always --queue-bytes 1024 --buffer y=int[1] --launch 'parent(y)@100'
// exit: 1
// says: --queue-bytes
kernel void parent(global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ atomic_inc(y); });
}

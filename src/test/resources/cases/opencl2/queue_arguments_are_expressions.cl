// A kernel passes queues to another, and their effects stay.
// run: --buffer y=int[3] --launch 'outer(y)' --print y
// out: y = 1 2 1
// fallbacks: always
kernel void inner(queue_t q, global int *y, int i) {
  enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ y[i] = i + 1; });
}
kernel void outer(global int *y, queue_t q) {
  int n = 0;
  inner((n++, q), y, 0);
  inner(n ? q : get_default_queue(), y, 1);
  y[2] = n;
}

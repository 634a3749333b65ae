// Children fill most of the queue, whichever part of it they start in.
// run: --fallback always --queue-bytes 4096 --buffer y=int[1] --launch 'parent(y)@50/50' --print y
// out: y = 50
// fallbacks: auto
kernel void parent(global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ atomic_inc(y); });
}

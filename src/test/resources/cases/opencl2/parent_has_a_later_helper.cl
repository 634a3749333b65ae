// A helper that enqueues keeps its own names, though they are declared after its kernel.
// run: --buffer y=int[2] --launch 'parent(y)@1' --print y
// out: y = 3 100
// fallbacks: always
void spawn(global int *y);
kernel void parent(global int *y) {
  int scale = 3;
  y[0] = scale;
  spawn(y);
}
constant int scale = 100;
void spawn(global int *y) {
  int value = scale;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ y[1] = value; });
}

// A child that looks pointers up keeps its checks.
// run: --buffer y=int[3] --launch 'parent(y, 3)'
// exit: 1
// says: at the index 3, but its length is 3
global int *same(global int *p) { return p; }
const int *first(const int *p) { return p; }
kernel void child(global int *y, int i) { same(y)[*first(&i)] = 1; } // <- here
kernel void parent(global int *y, int i) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ same(y)[0] = 2; child(y, i); });
}

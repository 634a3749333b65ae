// The helpers of a child look pointers up, but cannot read the lists of its parent.
// run: --buffer x=int:1,2,3,4 --buffer y=int[4] --buffer z=int[4] --buffer w=int[4]
// run: --launch 'through_helpers(x, y)' --launch 'through_a_kernel(x, z)' --launch 'two_deep(x, w)'
// run: --print y --print z --print w
// out: y = 3 5 7 9
// out: z = 1 2 3 4
// out: w = 3 5 7 9
global int *at(global int *p, int i) { return p + i; }
const int *larger(const int *a, const int *b) { return *a > *b ? a : b; }
void work(global int *x, global int *y, int i) {
  int u = *at(x, i), v = u + 1;
  *at(y, i) = u + *larger(&u, &v);
}
kernel void through_helpers(global int *x, global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), ^{ work(x, y, get_global_id(0)); });
}

typedef struct { global int *from; } Box;
kernel void child(global int *y, Box box) { *at(y, get_global_id(0)) = box.from[get_global_id(0)]; }
kernel void through_a_kernel(global int *x, global int *y) {
  Box box = {x};
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), ^{ child(y, box); });
}

void spawn(global int *x, global int *y) {
  void (^one)(int) = ^(int i) { work(x, y, i); };
  one(0);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
    work(x, y, 1);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2), ^{ work(x, y, 2 + get_global_id(0)); });
  });
}
kernel void two_deep(global int *x, global int *y) { spawn(x, y); }

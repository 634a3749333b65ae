// Blocks at program scope wait at a grid barrier, stand for each other and are enqueued. One block is static.
// run: --buffer y=int[4] --buffer z=int[2] --launch 'reverse(y)@4/2' --launch 'parent(z)' --launch 'collect(z)' --print y --print z
// out: y = 6 4 2 0
// out: z = 5 7
typedef int (^Operation)(int);
int total;
const Operation twice = ^(int value) { return 2 * value; };
const Operation again = twice;
void (^const meet)(void) = ^{ grid_barrier(); };
void (^const count)(void) = ^{ atomic_inc(&total); };
kernel void reverse(global int *y) {
  int i = get_global_id(0);
  y[i] = again(i);
  meet();
  int other = y[3 - i];
  meet();
  y[i] = other;
}
kernel void parent(global int *z) {
  static const Operation next = ^(int value) { return value + total + 1; };
  Operation own = twice;
  z[0] = next(own(2));
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(7), count);
}
kernel void collect(global int *z) { z[1] = total; }

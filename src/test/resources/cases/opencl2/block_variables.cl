// A block captures values where it is made.
// run: --buffer y=int[4] --launch 'parent(y, 5)' --print y
// needs: SPEED
// out: y = 6 0 12 13
typedef struct { global int *to; int4 amounts; } Job;
int (^const twice)(int) = ^(int value) { return 2 * value; };
kernel void parent(global int *y, int n) {
  int (^plus)(int) = ^(int value) { return value + n; };
  n = 100;
  y[0] = twice(plus(1)) / 2;
  Job job = {y + 2, (int4)(1, 2, 3, 4)};
  void (^child)(void) = ^{ job.to[get_global_id(0)] = 2 * (job.amounts.x + n) - 190 + get_global_id(0); };
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), child);
}

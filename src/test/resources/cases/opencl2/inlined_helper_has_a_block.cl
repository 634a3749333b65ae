// A return in a block does not leave the inlined helper around it.
// run: --buffer y=int[4] --launch 'lanes(y)@4/4' --print y
// out: y = 1 3 5 7
// fallbacks: always
int odd(void) {
  int (^twice)(int) = ^(int v) { return 2 * v; };
  return twice(get_sub_group_local_id()) + 1;
}
__attribute__((intel_reqd_sub_group_size(4))) kernel void lanes(global int *y) { y[get_global_id(0)] = odd(); }

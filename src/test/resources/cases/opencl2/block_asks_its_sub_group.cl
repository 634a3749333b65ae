// A block that a kernel calls would see sub-groups of one.
// run: --buffer y=int[4] --launch 'lanes(y)@4/4' --print y
// exit: 1
// says: no fallback for a block that uses sub-groups
// fallbacks: always
__attribute__((intel_reqd_sub_group_size(4))) kernel void lanes(global int *y) {
  int (^lane)(void) = ^{ return (int)get_sub_group_local_id(); };
  y[get_global_id(0)] = lane(); // <- here
}

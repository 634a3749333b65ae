// run: --buffer y=int[8] --launch 'plain(y)@8/8' --print y
// exit: 1
// says: only a kernel that requires a sub-group size can call it
// fallbacks: always
__attribute__((intel_reqd_sub_group_size(4))) kernel void first(global int *y) {
  if (get_sub_group_id() == 0) y[get_global_id(0)] = sub_group_reduce_add(1);
}
kernel void plain(global int *y) { first(y); } // <- here

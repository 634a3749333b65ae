__attribute__((intel_reqd_sub_group_size(8)))
kernel void k(global int *y) { y[get_global_id(0)] = sub_group_broadcast(y[get_global_id(0)], 0); }

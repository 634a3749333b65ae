kernel void k(global int *y) { y[get_sub_group_id()] = sub_group_reduce_add(y[get_global_id(0)]); }

kernel void k(global int *y) { y[get_local_linear_id()] = work_group_broadcast(y[get_local_id(0)], 0); }

// A grid barrier beside a work-group function and a program-scope variable.
// run: --buffer y=int[8] --launch 'k(y)@8/4' --print y
// out: y = 28 28 28 28 28 28 28 28
// fallbacks: auto
global int total;
kernel void k(global int *y) { int s = work_group_reduce_add((int)get_global_id(0)); if (get_local_id(0) == 0) atomic_add(&total, s); grid_barrier(); y[get_global_id(0)] = total; }

kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }

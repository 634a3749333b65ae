kernel void k(global float *total, global const float *x) { atomic_add(total, x[get_global_id(0)]); }

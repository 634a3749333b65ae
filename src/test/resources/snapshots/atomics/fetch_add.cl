kernel void count(global atomic_int *n) { atomic_fetch_add(n, 1); }

kernel void count(global atomic_int *n) { atomic_fetch_add_explicit(n, 1, memory_order_relaxed); }

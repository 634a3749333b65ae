kernel void k(global int *y, int n) { y[n] = 1; }

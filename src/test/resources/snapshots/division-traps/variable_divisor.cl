// target: faulty
kernel void k(global int *y, int n) { *y = *y / n + *y / 4; }

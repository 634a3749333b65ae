global int next = 7;
int take(void) { return next++; }
kernel void k(global int *y) { *y = take(); }

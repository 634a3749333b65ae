inline int twice(int x) { return 2 * __fpga_reg(x); }
kernel void k(global int *y) { *y = twice(*y); }

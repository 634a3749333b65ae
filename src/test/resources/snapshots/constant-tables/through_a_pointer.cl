// target: faulty
constant int squares[32] = {0, 1, 4, 9};
int at(constant int *table, int i) { return table[i]; }
kernel void k(global int *y) { *y = at(squares, *y); }

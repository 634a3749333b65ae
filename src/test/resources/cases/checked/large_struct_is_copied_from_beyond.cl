// run: --buffer x=Block[2] --launch 'copy(x, 2)'
// exit: 1
// says: reads 'x' at the index 2, but its length is 2
typedef struct { int v[200]; } Block;
kernel void copy(global Block *x, int n) { x[0] = x[n]; } // <- here

// A kernel that is called with a moved pointer is checked against the whole buffer.
// run: --buffer x=int:1,2,3,4 --buffer y=int[1] --launch 'outer(x, y)'
// exit: 1
// says: at the index -1, but its length is 4
kernel void inner(global const int *x, global int *y) { *y = x[-3]; } // <- here
kernel void outer(global const int *x, global int *y) { inner(x + 2, y); }

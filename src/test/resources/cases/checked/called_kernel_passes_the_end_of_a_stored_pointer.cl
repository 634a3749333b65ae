// A kernel that is called still checks a stored pointer into its own arguments.
// run: --buffer y=int[3] --launch 'outer(y, 3)'
// exit: 1
// says: at the index 3, but its length is 3
global int *same(global int *p) { return p; }
kernel void inner(global int *y, int i) { same(y)[i] = 1; } // <- here
kernel void outer(global int *y, int i) { inner(y, i); }

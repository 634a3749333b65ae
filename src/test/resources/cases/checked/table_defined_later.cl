// An index is checked against the length that only a later definition gives.
// run: --checked --buffer y=int[1] --launch 'k(y,5)' --print y
// exit: 1
// says: index 5
extern constant int t[];
kernel void k(global int *y, int n) { y[0] = t[n]; } // <- here
constant int t[] = {1, 2, 3};

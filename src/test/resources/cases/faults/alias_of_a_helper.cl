// PoCL's compiler would crash on this call.
// run: --buffer y=int[2] --launch 'k(y)' --print y
// exit: 1
// says: 'alias' is not supported
int second(global int *p) { return p[1]; }
int other(global int *p) __attribute__((alias("second"))); // <- here
kernel void k(global int *y) { y[0] = other(y); }

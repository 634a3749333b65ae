// A width above 64 bits is refused, and not cut short.
// run: --buffer y=int[1] --launch 'put(y)'
// exit: 1
// says: 64 bits
typedef int __attribute__((__ap_int(65))) wide; // <- here
kernel void put(global int *y) { wide w = 1; *y = w; }

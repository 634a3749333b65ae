// run: --buffer y=int[1] --launch 'k(y)' --print y
// out: y = 32
// fallbacks: auto
// The driver gets this source as it is, and lays the struct out.
struct Padded { char c; __attribute__((aligned(16))) struct { int x; }; };

kernel void k(global int *y) { y[0] = sizeof(struct Padded); }

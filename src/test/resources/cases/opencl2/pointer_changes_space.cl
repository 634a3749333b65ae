// A pointer variable changes its address space.
// run: --fallback always --buffer x=int:1,2 --buffer y=int[2] --launch 'k(x, y)@1/1' --print y
// out: y = 1 5
// fallbacks: auto
kernel void k(global int *x, global int *y) { local int l[1]; l[0] = 5; int *p = x; y[0] = *p; p = l; y[1] = *p; }

// run: --buffer y=int[1] --launch 'size(y)' --print y
// out: y = 4
typedef int (^Operation)(int);
kernel void size(global int *y) { *y = sizeof(atomic_int); }

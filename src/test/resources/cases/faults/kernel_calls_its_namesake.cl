// A kernel is named like the built-in function that it calls.
// run: --buffer y=float:1,9 --launch 'clamp(y, 2, 5)@2' --print y
// out: y = 2 5
kernel void clamp(global float *y, float low, float high) { y[get_global_id(0)] = clamp(y[get_global_id(0)], low, high); }

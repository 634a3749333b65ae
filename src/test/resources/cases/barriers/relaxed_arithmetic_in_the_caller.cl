// A pragma that relaxes a kernel's arithmetic does not reach the helper that is inlined into it.
// run: --grid-barriers --buffer y=int[2] --launch 'k(y,1)@2/1' --print y
// out: y = 0 1
float exact(float a, float b) { barrier(CLK_GLOBAL_MEM_FENCE); return (a + b) - b; }
#pragma float_control(precise, off)
kernel void k(global int *y, int n) { y[get_global_id(0)] = exact(n, 1e20f * n) + get_global_id(0); }

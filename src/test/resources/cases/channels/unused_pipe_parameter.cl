// A kernel may take an FPGA pipe that it never uses.
// run: --buffer y=int[1] --pipe p=int[4] --launch 'quiet(y, p)' --print y
// out: y = 4
kernel void quiet(global int *y, write_only pipe int __attribute__((blocking)) p) { y[0] = 4; }

// Pragmas exempt their code from an option that relaxes arithmetic, also in a stage.
// run: --options=-cl-fast-relaxed-math --buffer x=float:1,1e20 --buffer y=int[2] --launch 'v(x)|w(x)|k(y)' --print y
// out: y = 0 0
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float c, d;
kernel void v(global const float *x) {
#pragma clang fp reassociate(off)
  float a = x[0], b = x[1];
  write_channel_intel(c, (a + b) - b);
}
#pragma float_control(precise, on, push)
kernel void w(global const float *x) { float a = x[0], b = x[1]; write_channel_intel(d, (a + b) - b); }
#pragma float_control(pop)
kernel void k(global int *y) { y[0] = read_channel_intel(c); y[1] = read_channel_intel(d); }

// Only the driver can rank these overloads, and it would see the stage's variable in global memory.
// fallbacks: always
// run: --buffer y=int[1] --launch 'feed() | ask(y)'
// exit: 1
// says: cannot tell which 'which' this call means
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
__attribute__((overloadable)) int which(private int *p, int n) { return 1; }
__attribute__((overloadable)) int which(private int *p, float n) { return 2; }
__attribute__((overloadable)) int which(global int *p, int n) { return 3; }
kernel void feed(void) { write_channel_intel(c, 1); }
kernel void ask(global int *y) {
  int own = read_channel_intel(c);
  y[0] = which(&own, __builtin_popcount(own)); // <- here
}

// A stage keeps its private and local memory in global memory, but each call still means the overload for its own
// space. The arrays have lengths that are constant in C, although no integer spells them.
// fallbacks: always
// run: --buffer y=int[6] --launch 'feed() | ask(y)' --print y
// out: y = 11 22 3 4 2 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define OVERLOAD __attribute__((overloadable)) int
channel int c;

OVERLOAD which(private int *p) { return 10 + *p; }
OVERLOAD which(private const int *p) { return -1; }
OVERLOAD which(private float *p) { return -2; }
OVERLOAD which(local int *p) { return 20 + *p; }
OVERLOAD which(local float *p) { return -3; }
OVERLOAD which(global int *p) { return 3; }

kernel void feed(void) {
  for (int i = 1; i <= 2; i++) write_channel_intel(c, i);
}

kernel void ask(global int *y) {
  int own[sizeof "abc"];
  local int shared[(int)2.5f];
  own[0] = read_channel_intel(c);
  shared[0] = read_channel_intel(c);
  y[0] = which(own);
  y[1] = which(shared);
  y[2] = which(y);
  y[3] = sizeof own / sizeof *own;
  y[4] = sizeof shared / sizeof *shared;
  y[5] = sizeof *&"abc";
}

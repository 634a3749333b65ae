// A stage chooses between a pointer to an enum and one to its integer type, and waits before it reads through it.
// run: --buffer y=uint[4] --launch 'feed() | pick(y)' --print y
// out: y = 7 11 7 13
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef enum { SEVEN = 7 } Kind;
channel uint c;
kernel void feed(void) {
  for (uint i = 0; i < 4; i++) {
    write_channel_intel(c, 10 + i);
    write_channel_intel(c, 0);
  }
}
kernel void pick(global uint *y) {
  for (int i = 0; i < 4; i++) {
    const uint in = read_channel_intel(c);
    const Kind kind = SEVEN;
    const uint *p = i % 2 ? &in : &kind;
    const uint zero = read_channel_intel(c);
    y[i] = *p + zero;
  }
}

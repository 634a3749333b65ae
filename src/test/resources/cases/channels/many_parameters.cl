// More constant buffers and bytes of arguments than one kernel may have, on a cycle.
// run: --buffer k=int:1 --buffer y=int[1] --launch 'a(k,k,k,k,k,1,y) | b(k,k,k,k,k,2) | c(k,k,k,k,k,3)' --print y
// out: y = 63
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int ab, bc, ca;
#define TABLES constant int *p, constant int *q, constant int *r, constant int *s, constant int *t, int own
#define ALL (*p + *q + *r + *s + *t + own)
kernel void a(TABLES, global int *y) {
  for (int i = 0; i < 3; i++) {
    write_channel_intel(ab, *y + ALL);
    mem_fence(CLK_CHANNEL_MEM_FENCE);
    *y = read_channel_intel(ca);
  }
}
kernel void b(TABLES) {
  for (int i = 0; i < 3; i++) write_channel_intel(bc, read_channel_intel(ab) + ALL);
}
kernel void c(TABLES) {
  for (int i = 0; i < 3; i++) write_channel_intel(ca, read_channel_intel(bc) + ALL);
}

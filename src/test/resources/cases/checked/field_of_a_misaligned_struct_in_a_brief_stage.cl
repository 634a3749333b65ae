// The field is aligned, but its struct is not.
// run: --buffer y=int[10] --launch 'echo(2) | keep(y, 2)'
// exit: 1
// says: not aligned to 8 bytes
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int there, back;
typedef struct { int tag; long sum; } Entry;
kernel void echo(int n) {
  int v = 1;
  for (int i = 0; i < n; i++) {
    write_channel_intel(there, v);
    v = read_channel_intel(back);
  }
}
kernel void keep(global int *y, int n) {
  for (int i = 0; i < n; i++) {
    int v = read_channel_intel(there);
    ((global Entry *)(y + 1))[i].tag = v; // <- here
    write_channel_intel(back, v + 1);
  }
}

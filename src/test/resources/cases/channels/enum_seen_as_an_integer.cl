// An enum is compatible with an integer type, so a pointer to that may reach it.
// run: --buffer y=int[4] --launch 'feed(4) | count(y, 4)' --print y
// out: y = 1 2 3 4
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef enum { FIRST, SECOND } Kind;
channel uint values;
kernel void feed(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(values, i);
}
kernel void count(global int *y, int n) {
  Kind kind = FIRST;
  const uint *seen = &kind;
  for (int i = 0; i != n; i++) {
    uint value = read_channel_intel(values);
    if (*seen > 1000) {
      int tries = 0;
    again:
      if (++tries < 3) goto again;
    }
    kind = value + 1;
    y[i] = *seen;
  }
}

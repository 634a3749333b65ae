// The reader starts only when it sees in memory that the writer has come to its end.
// run: --buffer marks=int[60000] --buffer y=int[2] --launch 'feed(marks, 60000) | drain(marks, y, 60000)' --print y
// out: y = 60000 1799970000
// needs: SPEED
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(65536)));
kernel void feed(volatile global int *marks, int n) {
  for (int i = 0; i < n; i++) {
    marks[i] = i + 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);
    write_channel_intel(link, i);
  }
}
kernel void drain(volatile global int *marks, global int *y, int n) {
  while (marks[n - 1] == 0) {}
  y[0] = marks[n - 1];
  int sum = 0;
  for (int i = 0; i < n; i++) sum += read_channel_intel(link);
  y[1] = sum;
}

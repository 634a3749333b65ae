// A stage with a shift register waits for a flag in memory, in a loop that does nothing else.
// run: --buffer flag=int[2] --buffer y=int[1] --launch 'waits(flag, y, 50) | sets(flag, 50)' --print y
// out: y = 18
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void waits(volatile global int *flag, global int *y, int n) {
  int line[100] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 99; k > 0; k--) line[k] = line[k - 1];
    line[0] = i;
    write_channel_intel(link, i);
  }
  while (flag[0] == 0) {}
  y[0] = flag[1] + line[38];
}
kernel void sets(volatile global int *flag, int n) {
  for (int i = 0; i < n; i++) read_channel_intel(link);
  flag[1] = 7;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  flag[0] = 1;
}

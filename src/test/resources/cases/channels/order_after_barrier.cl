// After a barrier, the work-items of a serial stage go on from the first.
// run: --buffer y=int[32] --launch 'send()@16/8 | keep(y)' --print y
// out: y = 0 1 2 3 4 5 6 7 100 101 102 103 104 105 106 107 8 9 10 11 12 13 14 15 108 109 110 111 112 113 114 115
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;

kernel void send(void) {
  for (int round = 0; round < 2; round++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    write_channel_intel(c, 100 * round + (int)get_global_id(0));
  }
}

kernel void keep(global int *y) {
  for (int i = 0; i < 32; i++) y[i] = read_channel_intel(c);
}

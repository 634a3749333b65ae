#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float out __attribute__((io("out")));
__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void delay(global const float *restrict x) {
  float line[100];
  for (int i = 0; i < 1000; i++) {
    for (int k = 0; k < 99; k++) line[k] = line[k + 1];
    line[99] = x[get_global_id(0) * 1000 + i];
    write_channel_intel(out, line[0]);
  }
}

#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float out __attribute__((io("out")));
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void stage(global const float *restrict x) {
  local float tile[4];
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  write_channel_intel(out, tile[3 - get_local_id(0)]);
}

#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int numbers;

// The two work-items of a group swap their numbers through local memory.
kernel void send(void) {
  local int tile[2];
  /* own */ int other;
  /* each */ tile[get_local_id(0)] = 10 * get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  /* each */ other = tile[1 - get_local_id(0)];
  for (int j = 0; j < 2; j++) /* each */ write_channel_intel(numbers, other + j);
}

kernel void keep(global int *y) {
  for (int i = 0; i < 8; i++) y[i] = read_channel_intel(numbers);
}

// One stage of each parallel form: work-groups, chunks with arrays, chunks that send what the data says, and a fused loop with a sum.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int turned, delayed, counted;
channel int2 found;

__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void turn(global const int *x) {
  local int tile[16];
  int me = get_local_id(0);
  for (int k = 0; k < 2; k++) tile[8 * k + me] = x[16 * get_group_id(0) + 8 * k + me];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 2; k++) write_channel_intel(turned, tile[15 - 8 * k - me]);
}

kernel void delay(int n) {
  int line[81] = {0}, level = 0;
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 80; k++) line[k] = line[k + 1];
    line[80] = read_channel_intel(turned);
    level = level / 4 + line[0];
    write_channel_intel(delayed, level);
  }
}

kernel void find(int n) {
  int run = 0;
  for (int i = 0; i < n; i++) {
    int level = read_channel_intel(delayed);
    if (level % 3 == 0) write_channel_intel(found, (int2)(level, run));
    run = level % 3 == 0 ? 0 : run + 1;
    write_channel_intel(counted, run);
  }
  write_channel_intel(found, (int2)(0, -1));
}

kernel void keep(global int2 *y) {
  for (int2 one; (one = read_channel_intel(found)).y >= 0;) *y++ = one;
}

kernel void total(global int *sum, int n) {
  int all = 0;
  for (int i = 0; i < n; i++) all += read_channel_intel(counted);
  *sum = all;
}

kernel void make(global int *x) { x[get_global_id(0)] = get_global_id(0) * 2654435761u >> 22; }

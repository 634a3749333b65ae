// Work-groups poll a channel whose writer has ended. It holds fewer elements than they ask for.
// run: --buffer y=int[4] --launch 'leave(y, 3)' --launch 'feed(512) | take(y)@512/64' --print y
// out: y = 63 126 189 252
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int stale __attribute__((depth(4)));
channel int link;
kernel void leave(global int *y, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(stale, i);
  y[0] = 0;
}
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void take(global int *y) {
  local int tile[64];
  bool arrived;
  read_channel_nb_intel(stale, &arrived);
  tile[get_local_id(0)] = read_channel_intel(link);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_group_id(0) < 4 && get_local_id(0) == 0) y[get_group_id(0)] = tile[63 - get_group_id(0)];
}

// Only the first sub-group adds up the sums of all, while the others wait at a barrier. The last sub-group is smaller.
// run: --buffer y=int[20] --launch 'sum(y)@20/10' --print y
// out: y = 45 45 45 45 45 45 45 45 45 45 145 145 145 145 145 145 145 145 145 145
// fallbacks: always
__attribute__((intel_reqd_sub_group_size(4)))
kernel void sum(global int *y) {
  local int parts[4];
  int lane = get_sub_group_local_id();
  int part = sub_group_reduce_add((int)get_global_id(0));
  if (lane == 0) parts[get_sub_group_id()] = part;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_sub_group_id() == 0) {
    int total = sub_group_reduce_add(lane < get_num_sub_groups() ? parts[lane] : 0);
    if (lane == 0) parts[3] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = parts[3];
}

// Sub-groups and a work-group function each take 8 * (8 + 32) bytes of local memory, and the refusal counts both.
// run: --buffer y=int[8] --launch 'both(y, local[1000000000])@8/8'
// exit: 1
// says: it wants 1000000640 bytes of local memory
// fallbacks: always
__attribute__((intel_reqd_sub_group_size(4))) kernel void both(global int *y, local char *room) {
  int me = get_local_id(0);
  room[me] = 1;
  y[me] = work_group_reduce_add(sub_group_reduce_add(me)) + room[me];
}

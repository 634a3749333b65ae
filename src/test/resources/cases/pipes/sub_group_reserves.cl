// The members of a sub-group would each get a reservation.
// run: --pipe p=int[16] --launch 'put(p)@4/4' --print p
// exit: 1
// says: no fallback for sub_group_reserve_write_pipe
// fallbacks: always
__attribute__((intel_reqd_sub_group_size(4))) kernel void put(write_only pipe int p) {
  int lane = get_sub_group_local_id();
  reserve_id_t id = sub_group_reserve_write_pipe(p, 4); // <- here
  write_pipe(p, id, lane, &lane);
  sub_group_commit_write_pipe(p, id);
}

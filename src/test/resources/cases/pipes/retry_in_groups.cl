// Groups retry their reservations; one work-item retries while the others wait at a barrier.
// run: --pipe p=int[24] --buffer y=int[1] --launch 'put(p)@128/16 | get(p, y)@128/8' --print y
// out: y = 8128
// fallbacks: auto
kernel void put(write_only pipe int p) {
  reserve_id_t block;
  do block = work_group_reserve_write_pipe(p, get_local_size(0));
  while (!is_valid_reserve_id(block));
  int value = get_global_id(0);
  write_pipe(p, block, get_local_id(0), &value);
  work_group_commit_write_pipe(p, block);
}
kernel void get(read_only pipe int p, global int *y) {
  local int tile[8];
  if (get_local_id(0) == 0) {
    for (int i = 0; i < 8;) i += read_pipe(p, tile + i) == 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(y, tile[get_local_id(0)]);
}

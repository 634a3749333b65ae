kernel void put_by_item(write_only pipe int p) {
  int value = get_global_id(0) + 1;
  write_pipe(p, &value);
}

kernel void get_by_item(read_only pipe int p, global int *y) { read_pipe(p, y + get_global_id(0)); }

kernel void put_by_group(write_only pipe int p) {
  reserve_id_t block = work_group_reserve_write_pipe(p, get_local_size(0));
  if (is_valid_reserve_id(block)) {
    int value = get_global_id(0) + 1;
    write_pipe(p, block, get_local_id(0), &value);
    work_group_commit_write_pipe(p, block);
  }
}

kernel void get_by_group(read_only pipe int p, global int *y) {
  reserve_id_t block = work_group_reserve_read_pipe(p, get_local_size(0));
  if (is_valid_reserve_id(block)) {
    read_pipe(p, block, get_local_id(0), y + get_global_id(0));
    work_group_commit_read_pipe(p, block);
  }
}

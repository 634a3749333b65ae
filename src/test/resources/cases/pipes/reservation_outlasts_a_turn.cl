// A kernel waits for one pipe between a reservation and its commit on another.
// run: --pipe p=int[2] --pipe q=int[8] --pipe r=int[2] --pipe s=int[1] --buffer y=int[6] --buffer z=int[6]
// run: --launch 'put(p) | room_first(p, q) | get(q, y)' --launch 'put(r) | in_pairs(r, s) | get(s, z)' --print y --print z
// fallbacks: auto always
// out: y = 1 2 3 4 5 6
// out: z = 1 2 3 4 5 6
kernel void put(write_only pipe int p) { for (int i = 1; i <= 6; i++) while (write_pipe(p, &i)) {} }
kernel void get(read_only pipe int p, global int *y) { for (int i = 0; i < 6; i++) while (read_pipe(p, y + i)) {} }
kernel void room_first(read_only pipe int in, write_only pipe int out) {
  for (int i = 0, value; i < 6; i++) {
    reserve_id_t id;
    do id = work_group_reserve_write_pipe(out, 1); while (!is_valid_reserve_id(id));
    while (read_pipe(in, &value)) {}
    write_pipe(out, id, 0, &value);
    work_group_commit_write_pipe(out, id);
  }
}
kernel void in_pairs(read_only pipe int in, write_only pipe int out) {
  for (int i = 0, value; i < 3; i++) {
    reserve_id_t id;
    do id = reserve_read_pipe(in, 2); while (!is_valid_reserve_id(id));
    for (int k = 0; k < 2; k++) {
      read_pipe(in, id, k, &value);
      while (write_pipe(out, &value)) {}
    }
    commit_read_pipe(in, id);
  }
}

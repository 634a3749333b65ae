// Each work-item evaluates the arguments of a reservation, a commit and an enqueue once.
// run: --pipe p=int[2] --buffer y=int[2] --launch 'put(p, y)@2/2' --print y
// needs: SPEED
// out: y = 211 211
// fallbacks: always
kernel void put(write_only pipe int p, global int *y) {
  int count = 1, commits = 0, flags = 0;
  reserve_id_t ids[1] = {work_group_reserve_write_pipe(p, ++count)};
  write_pipe(p, ids[0], get_local_id(0), &count);
  work_group_commit_write_pipe(p, ids[commits++]);
  enqueue_kernel(get_default_queue(), flags++ ? CLK_ENQUEUE_FLAGS_NO_WAIT : CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{});
  y[get_local_id(0)] = 100 * count + 10 * commits + flags;
}

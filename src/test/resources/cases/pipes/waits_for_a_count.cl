// Both ends wait by counting packets, and then make calls that cannot fail.
// run: --pipe p=int[4] --buffer y=int[12] --timeout 50 --launch 'put(p) | take(p, y)' --print y
// fallbacks: auto always
// out: y = 1 2 3 4 5 6 7 8 9 10 11 12
kernel void put(write_only pipe int p) {
  for (int i = 1; i <= 12; i++) {
    while (get_pipe_num_packets(p) == get_pipe_max_packets(p)) {}
    write_pipe(p, &i);
  }
}
bool has(read_only pipe int p, uint count) { return get_pipe_num_packets(p) >= count; }
kernel void take(read_only pipe int p, global int *y) {
  for (int i = 0; i < 12;)
    if (has(p, 3))
      for (int k = 0; k < 3; k++) read_pipe(p, y + i++);
}

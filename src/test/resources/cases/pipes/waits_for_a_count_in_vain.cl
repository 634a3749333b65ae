// run: --pipe p=int[4] --timeout 50 --launch 'put(p) | take(p)'
// exit: 1
// says: deadlock
kernel void put(write_only pipe int p) { int one = 1; write_pipe(p, &one); }
kernel void take(read_only pipe int p) {
  while (get_pipe_num_packets(p) < 2) {} // <- here
}

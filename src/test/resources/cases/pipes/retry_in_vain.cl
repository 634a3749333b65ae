// A consumer that retries for more than there is.
// run: --pipe p=int[4] --launch 'put(p)@2 | get(p)@3'
// exit: 1
// says: deadlock
kernel void put(write_only pipe int p) {
  int one = 1;
  write_pipe(p, &one);
}
kernel void get(read_only pipe int p) {
  int value;
  while (read_pipe(p, &value) != 0) {} // <- here
}

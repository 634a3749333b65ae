// Three reads succeed and one fails, and each evaluates its argument once.
// run: --pipe p=int[4] --buffer y=int[8] --buffer n=int[1] --unchecked --launch 'put(p)@3' --launch 'get(p, y, n)' --print n
// fallbacks: always
// out: n = 4
kernel void put(write_only pipe int p) { int one = 1; write_pipe(p, &one); }
kernel void get(read_only pipe int p, global int *y, global atomic_int *n) {
  while (read_pipe(p, y + atomic_fetch_add(n, 1)) == 0) {}
}

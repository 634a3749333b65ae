// The pointer of a read from a pipe is evaluated also where the pipe is empty.
// run: --pipe p=int[4] --buffer y=int[2] --launch 'feed(p, 2)' --launch 'take(p, y)' --print y
// out: y = 4 2
// fallbacks: always
kernel void feed(write_only pipe int __attribute__((blocking)) p, int n) {
  for (int i = 0; i < n; i++) write_pipe(p, &i);
}
kernel void take(read_only pipe int p, global int *y) {
  int got[4], tries = 0, moved = 0;
  for (int i = 0; i < 4; i++) moved += read_pipe(p, &got[tries++]) == 0;
  y[0] = tries;
  y[1] = moved;
}

// Intel's pipes block and stream like channels.
// run: --pipe p=int[2] --buffer y=int[5] --launch 'drain(p, y, 5) | feed(p, 5)' --print y
// out: y = 0 1 3 6 10
kernel void feed(write_only pipe int __attribute__((blocking)) __attribute__((depth(2))) p, int n) {
  for (int i = 0, sum = 0; i < n; sum += ++i) write_pipe(p, &sum);
}
kernel void drain(read_only pipe int __attribute__((blocking)) __attribute__((depth(2))) p, global int *y, int n) {
  for (int i = 0; i < n; i++) read_pipe(p, y + i);
}

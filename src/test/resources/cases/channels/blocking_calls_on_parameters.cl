// The blocking calls make a pipe parameter an FPGA pipe, with no attribute.
// run: --fallback always --buffer x=int:1,2,3,4 --buffer y=int[4] --pipe p=int[2] --launch 'give(x, p, 4) | take(y, p, 4)' --print y
// out: y = 1 2 3 4
// fallbacks: auto
kernel void give(global const int *x, write_only pipe int p, int n) {
  for (int i = 0; i < n; i++) { int v = x[i]; write_pipe_block(p, &v); }
}

kernel void take(global int *y, read_only pipe int q, int n) {
  for (int i = 0; i < n; i++) { int v; read_pipe_block(q, &v); y[i] = v; }
}

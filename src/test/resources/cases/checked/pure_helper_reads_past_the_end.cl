// A helper that promises to change nothing still reports its bad read.
// run: --buffer x=int[4] --buffer y=int[1] --launch 'look(x, y, 4)@1' --print y
// exit: 1
// says: at the index 4
__attribute__((pure, nonnull, noinline)) int cell(global const int *x, int i) {
  return x[i]; // <- here
}
kernel void look(global const int *x, global int *y, int n) {
  cell(x, n);
  y[0] = 1;
}

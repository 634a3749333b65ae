uint total;

kernel void tally(global const uint *x) { total = 5 * total + x[0]; }

kernel void produce(global const int *x, int n, write_only pipe int p) {
  for (int i = 0; i < n; i++) {
    int packet = x[i];
    write_pipe(p, &packet);
  }
}

kernel void consume(read_only pipe int p, global int *y, int n) {
  for (int i = 0; i < n; i++) {
    int packet = -1;
    read_pipe(p, &packet);
    y[i] = packet;
  }
}

// The range is too large, and the helper never ends for the zero of the bad read.
// run: --buffer x=int:6,7,27 --buffer y=int[4] --launch 'collatz(x, y)@4'
// exit: 1
// says: reads 'x' at the index 3, but its length is 3
typedef struct { int steps, peak; } flight;
flight fly(int n) {
  flight f = {0, n};
  for (;;) {
    if (n == 1) return f;
    n = n % 2 ? 3 * n + 1 : n / 2;
    f.steps++;
    f.peak = max(f.peak, n);
  }
}
kernel void collatz(global const int *x, global int *y) {
  y[get_global_id(0)] = fly(x[get_global_id(0)]).steps; // <- here
}

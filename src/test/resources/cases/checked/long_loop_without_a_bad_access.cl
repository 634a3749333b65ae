// A loop that looks for a failure every so often still runs to its own end. 77031 takes 350 steps.
// run: --buffer x=long:27,77031 --buffer at=int:1,0 --buffer y=int[2] --launch 'collatz(x, at, y)@2' --print y
// out: y = 350 111
kernel void collatz(global const long *x, global const int *at, global int *y) {
  int steps = 0;
  for (long n = x[at[get_global_id(0)]]; n != 1; n = n % 2 ? 3 * n + 1 : n / 2) steps++;
  y[get_global_id(0)] = steps;
}

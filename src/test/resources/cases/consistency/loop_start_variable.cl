// A variable that a loop's start declares, and its body steps, outlives a grid barrier.
// run: --buffer y=int[12] --launch 'rows(y, 3)@4/2' --print y
// out: y = 10 10 10 10 11 11 11 11 12 12 12 12
// fallbacks: auto
kernel void rows(global int *y, int n) {
  for (int i = 0, j = get_global_id(0); i < n; i++) {
    y[j] = 10 + i;
    j += 4;
    grid_barrier();
  }
}

// Only one work-item reads past the end of 'table', at three indexes. The launch is large enough for a form of its own.
// run: --buffer at=int[65536] --buffer table=int[5] --buffer y=int[65536] --launch 'walk(at, table, y, 4)@65536'
// exit: 1
// says: reads 'table' at the index 5, but its length is 5, in the work-item (50001, 0, 0)
kernel void walk(global const int *at, global const int *table, global int *y, int steps) {
  int i = get_global_id(0), sum = 0;
  for (int k = 0; k < steps; k++) sum += table[at[i] + k + (i == 50001 ? 4 : 0)]; // <- here
  if (sum == 0) return;
  y[i] = sum;
}

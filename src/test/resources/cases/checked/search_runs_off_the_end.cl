// No element is 7, and a bad read gives zero, so only the failure can end this loop.
// run: --buffer x=int[100] --buffer y=int[65536] --launch 'find(x, y)@65536'
// exit: 1
// says: reads 'x' at the index 100, but its length is 100
kernel void find(global const int *x, global int *y) {
  int i = 0;
  while (x[i] != 7) i++; // <- here
  y[get_global_id(0)] = i;
}

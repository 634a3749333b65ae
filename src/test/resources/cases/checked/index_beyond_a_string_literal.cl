// The final zero belongs to the string, and the byte after it does not.
// run: --buffer y=int[2] --launch 'digit(y, 4)'
// exit: 1
// says: at the index 5, but its length is 5
kernel void digit(global int *y, int n) {
  y[0] = "01" "2\n"[n];
  y[1] = "01" "2\n"[n + 1]; // <- here
}

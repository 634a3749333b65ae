// The buffer holds only the first field of the last struct.
// run: --buffer y=int[10] --launch 'number(y, 4)'
// exit: 1
// says: at the index 3, but its length is 3
typedef struct { int a, b, c; } Triple;
kernel void number(global Triple *y, int n) {
  for (int i = 0; i < n; i++) y[i].a = i + 1; // <- here
}

// An item goes back into a part that has had its braces. It replaces one value there, and the others stay.
// run: --buffer y=int[6] --launch 'fill(y, 1)' --print y
// out: y = 0 9 3 0 2 5
typedef struct { int a; } Cell;
constant long table[2][2][2] = {[1] = {[0][0] = 9}, [1][1][1] = 3};
kernel void fill(global int *y, int n) {
  Cell cells[1][3] = {[0] = {[1].a = n + 1, {5}}, [0][0].a = n - 1};
  y[0] = table[n][0][1];
  y[1] = table[n][0][0];
  y[2] = table[n][1][1];
  for (int i = 0; i < 3; i++) y[3 + i] = cells[0][i].a;
}

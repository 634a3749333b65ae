typedef struct { int a; char text[3]; int2 v; } Cell;
constant int table[][2] = {[2] = {1, 2}, [2][1] = 3, 4};
constant int untouched[2][2] = {[1][0] = 5, [0] = {6}};
kernel void fill(global Cell *y, int n) {
  Cell cells[1][2] = {[0] = {[1] = {n, "ab", {7, 8}}}, [0][0].a = n + 1};
  y[0] = cells[0][n];
  y[1] = (Cell){.text = {1, 2, 3}, .text[1] = table[n][0] + untouched[n][0]};
}

// target: faulty
typedef struct { char3 v; char tag; } Cell;
constant Cell cells[2] = {{(char3)(1, 2, 3), 4}, {5, 6}};
kernel void look(global int *y, int i) {
  const int3 own[3] = {(int3)(1, 2, 3), {4, 5, 6}, 0};
  y[0] = cells[i].tag + own[i].y;
}

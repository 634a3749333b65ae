// run: --buffer y=int[2] --launch 'k(y)@1' --unchecked --print y
// out: y = 7 3
// fallbacks: always
// The two calls differ in the space of their second argument, though a row adds a level to one argument of each.
void add(void *sum, void *a, void *b) { *(int *)sum = *(int *)a + *(int *)b; }
kernel void k(global int *y) {
  local int grid[2][2];
  local int line[2];
  grid[0][0] = 2;
  line[0] = 3;
  line[1] = 4;
  y[1] = 1;
  add(y + 1, y + 1, grid);
  add((global int (*)[1])y, line, line + 1);
}

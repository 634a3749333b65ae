// No work-item needs room for a struct that goes from one place in a buffer to another.
// run: --buffer x=int[3145728] --buffer y=int[2] --launch 'fill(x)' --launch 'copy(x, 2)@4096' --launch 'look(x, y)'
// run: --print y
// needs: SPEED LONG_LOOPS
// out: y = 5 7
typedef struct { int v[1 << 20]; } Block;
kernel void fill(global int *x) { x[0] = 5, x[(1 << 20) - 1] = 7; }
void move(global Block *to, global const Block *from) { *to = *from; }
kernel void copy(global int *room, int n) {
  global Block *x = (global Block *)room;
  if (get_global_id(0) == 0) {
    x[1] = x[0];
    move(x + n, x + n - 1);
  }
}
kernel void look(global const int *x, global int *y) { y[0] = x[2 << 20], y[1] = x[(3 << 20) - 1]; }

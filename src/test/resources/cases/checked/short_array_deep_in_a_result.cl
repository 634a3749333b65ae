// An array of one element may lie in another array of a struct that is only a value.
// run: --buffer x=int:5,1 --buffer y=int[3] --launch 'pick(x, y)' --print y
// out: y = 10 5 2
typedef struct { int count, items[1]; } List;
typedef struct { List lists[2]; } Pair;
Pair pair(int v) {
  Pair made = {{{1, {v}}, {1, {2 * v}}}};
  return made;
}
kernel void pick(global const int *x, global int *y) {
  y[0] = pair(x[0]).lists[x[1]].items[0];
  y[1] = pair(x[0]).lists->items[0];
  y[2] = (x[1] ? pair(1) : pair(3)).lists[1].items[0];
}

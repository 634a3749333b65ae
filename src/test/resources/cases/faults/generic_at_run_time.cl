// Pointers whose space is known only at run time: in a variable, a struct, an array, a result and behind another pointer.
// run: --buffer y=int[12] --launch 'mix_up(y, 3)@1/1' --print y
// out: y = 22 23 24 1 2 4 7 25 3 1 2 9
// fallbacks: auto always
typedef struct { char tag; int2 pair; int list[2]; } Cell;
typedef struct { int *to; } Holder;
int *pick(int which, int *a, int *b, int *c) { return which == 0 ? a : which == 1 ? b : c; }
void point(int **at, int *to) { *at = to; }
int where(int *p) { return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL); }
kernel void mix_up(global int *y, int n) {
  local int shared[2];
  local Cell near;
  int own[2] = {3, 0};
  Cell mine = {0};
  y[0] = 1;
  shared[0] = 2;
  Holder all[3] = {y, {shared}, {.to = own}};
  for (int i = 0; i < n; i++) {
    int *p = pick(i, y, shared, own), *q;
    point(&q, all[i].to);
    *p += 20;
    q[0]++;
    y[3 + i] = where((int *)(size_t)p);
  }
  y[1] = shared[0];
  y[2] = own[0];
  near.pair = 0;
  for (int i = 0; i < 2; i++) {
    Cell *cell = i ? (Cell *)&near : &mine;
    cell->pair.y = 3 + i;
    vstore2((int2)(i + 1), 0, cell->list);
    cell->tag = -9;
    y[11] = as_uchar(cell->tag) == 247 ? abs(cell->tag) : 0;
  }
  y[6] = near.pair.y + mine.pair.y;
  int *counter = n > 2 ? (int *)shared : y;
  atomic_add((local int *)counter, 2);
  y[7] = *counter;
  y[8] = near.list[1] + mine.list[0];
  y[9] = counter == shared && counter != y;
  y[10] = (counter + 2) - shared;
}

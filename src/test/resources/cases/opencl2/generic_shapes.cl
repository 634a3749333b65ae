// Generic pointers that are returned, cast, kept in a struct and set through a pointer.
// run: --fallback auto --buffer x=int:1,2,3,4 --buffer y=int[3] --launch 'pick(x, y)@1/1' --print y
// out: y = 47 3 110
// fallbacks: auto
typedef struct { int *values; int count; } View;
int *last(int *values, int count) { return values + count - 1; }
void advance(int **cursor, int *from) { *cursor = from + 2; }
int where(void *any) { return (to_global(any) != 0) * 100 + (to_local(any) != 0) * 10; }
kernel void pick(global int *x, global int *y) {
  local int near[2];
  near[1] = 7;
  View view = {x, 4};
  y[0] = 10 * *last(view.values, view.count) + *last(near, 2);
  int *cursor;
  advance(&cursor, x);
  y[1] = ((char *)cursor)[0];
  y[2] = where(x) + where(near) + where(&view);
}

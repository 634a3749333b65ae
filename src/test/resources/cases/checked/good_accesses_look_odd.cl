// Each access is within its object.
// run: --buffer x=int:10,20,30,40 --buffer a=int[3] --buffer b=int[1] --buffer c=int[1] --buffer d=int[3] --buffer e=int[1]
// run: --launch 'beside_constants(x, a)' --launch 'beside_a_literal(x, 4, b)' --launch 'from_the_middle(x, c)'
// run: --launch 'empty_tiles(x, 4, d)@1/1' --launch 'aligned_by_hand(x, 2, e)'
// run: --print a --print b --print c --print d --print e
// out: a = 15 20 30
// out: b = 85
// out: c = 60
// out: d = 10 40 40
// out: e = 70
// silent:
const int *larger(const int *a, const int *b) { return *a > *b ? a : b; }
kernel void beside_constants(global const int *x, global int *y) {
  int a = x[0];
  const int low = 15;
  int b = x[1];
  const int high = 17;
  int c = x[2];
  y[0] = *larger(&a, &low);
  y[1] = *larger(&b, &high);
  y[2] = *larger(&c, &low);
}

typedef struct { int *first, count; } Span;
int sum(Span span) {
  int total = 0;
  for (int i = 0; i < span.count; i++) total += span.first[i];
  return total;
}
kernel void beside_a_literal(global const int *x, int n, global int *y) {
  int a[4] = {x[0], 1, 2, 3};
  Span literal = {(private int[]){x[1], 4, 5, 6}, n};
  int b[4] = {x[2], 1, 1, 2};
  *y = sum((Span){a, n}) + sum(literal) + sum((Span){b, n});
}

kernel void neighbours(global const int *x, global int *y) { *y = x[-1] + x[1]; }
kernel void from_the_middle(global const int *x, global int *y) { neighbours(x + 2, y); }

kernel void empty_tiles(global const int *x, int n, global int *y) {
  local int tile[3];
  for (int t = 0; t < 3; t++) {
    event_t done = async_work_group_copy(tile, x + 3 * t, clamp(n - 3 * t, 0, 3), 0);
    wait_group_events(1, &done);
    y[t] = tile[0];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

kernel void aligned_by_hand(global const int *x, int n, global int *y) {
  char before = x[0], pool[15], after = x[3];
  int *words = (int *)(((size_t)pool + 3) & ~(size_t)3);
  for (int i = 0; i < n; i++) words[i] = x[i];
  *y = words[n - 1] + *(char *)(size_t)&before + *(char *)(size_t)&after;
}

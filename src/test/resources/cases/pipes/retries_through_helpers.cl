// Loops learn of a success through program-scope variables, and through a pointer in a struct.
// run: --pipe p=int[2] --buffer y=int[3] --timeout 50
// run: --launch 'put(p) | by_variable(p, y)' --launch 'put(p) | by_question(p, y)' --launch 'put(p) | by_struct(p, y)' --print y
// fallbacks: auto always
// out: y = 21 42 21
global int taken = 0, sum = 0;
typedef struct { global int *sum; } Totals;
void take(read_only pipe int p) { int v; if (read_pipe(p, &v) == 0) { taken++; sum += v; } }
bool has(int count) { return taken == count; }
void add(read_only pipe int p, Totals totals) { int v; if (read_pipe(p, &v) == 0) *totals.sum += v; }
void take_too(read_only pipe int p) { int v; if (read_pipe(p, &v) == 0) { taken++; sum += v; } }
kernel void put(write_only pipe int p) { for (int i = 1; i <= 6; i++) while (write_pipe(p, &i)) {} }
kernel void by_variable(read_only pipe int p, global int *y) {
  while (taken < 6) take(p);
  y[0] = sum;
}
kernel void by_question(read_only pipe int p, global int *y) {
  while (!has(12)) take_too(p);
  y[1] = sum;
}
kernel void by_struct(read_only pipe int p, global int *y) {
  Totals totals = {y + 2};
  while (*totals.sum < 21) add(p, totals);
}

// Corners of the language, printed from the tree on devices that guard division.
// run: --buffer y=int[10] --launch 'corners(y, 3, (1,2,3,4))' --print y
// out: y = 39 4 33 11 48 25 100 11 1 2
// The values come from Oclgrind.
typedef struct node { struct { char tag; union { int i; float f; }; } head; float3 v; } __attribute__((aligned(32))) Node;
enum colour { RED = 2, GREEN, BLUE = GREEN << 2 };
constant int table[][2] = {[1] = {3, 4}, 5, 6};
__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
kernel void corners(global int *y, int n, int4 v) {
  typedef int Row[2];
  Row rows[2] = {{1, 2}, {3, 4}}, *row = &rows[1];
  Node node = {.head = {.tag = 'a', .i = -7}, .v = (float3)(1.5f, (float2)(2))};
  y[0] = sizeof(Node) + sizeof table / sizeof *table + vec_step(node.v);
  y[1] = node.head.i / n + node.head.i % n - -n + (*row)[n & 1];
  int at = 2;
  y[2] = 100, y[at++] /= n;
  y[at] = (v / n).w + ((int2)(n, 8)).s1 + (v.lo % (int2)(n - 1, n)).y;
  { int n = BLUE; y[4] = n << 1 + 1 | 1 & n; }
  y[5] = kind(n) + 10 * kind(node.v.x) + ({ int t = n * n; t / 2; });
  y[6] = (uchar)-n / n + 0x10u / n + '\n' + (n > 2 ? n < 4 ? 1 : 2 : 3);
  y[7] = (Node){.head.i = 9}.head.i + convert_int(node.v.z / n * 3);
  y[8] = (long)INT_MIN / (2 - n) > 0;
  y[9] = table[2][1] / table[1][0];
}

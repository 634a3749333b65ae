// Each division is made with harmless operands, with a divisor of zero, and as the least number by -1. OpenCL promises no trap.
// run: --buffer a=long:45,45,-9223372036854775808,-2147483648,-128 --buffer b=long:7,0,-1,-1,-1 --buffer q=long[110]
// run: --buffer y=long[22] --launch 'divide(a, b, q)@5/1' --launch 'first(q, y)@22' --print y
// out: y = 6 3 6 3 6 6 6 6 6 45 6 3 6 6 3 -1 6 45 6 4 13 225
// needs: WIDE_LONG_LONG
typedef struct __attribute__((packed)) { char tag; int4 v; } Packed;
enum Open { OPEN = -CLK_GLOBAL_MEM_FENCE };
__attribute__((overloadable)) int same(int a) { return a; }
__attribute__((overloadable)) long same(long a) { return a; }
__attribute__((overloadable)) int4 spread(int a, int b) { return a; }
__attribute__((overloadable)) float4 spread(float a, float b) { return a; }
int replaced(int *p, int value, int result) { *p = value; return result; }

kernel void divide(global const long *as, global const long *bs, global long *all) {
  long a = as[get_global_id(0)], b = bs[get_global_id(0)];
  global long *q = all + 22 * get_global_id(0);
  int i = 0, n = a, d = b;
  *q++ = same(a) / same(b);
  *q++ = same(n) % same(d);
  // Only the driver knows the type of a macro such as CLK_ADDRESS_NONE, which is 0.
  *q++ = (a + CLK_ADDRESS_NONE) / b;
  *q++ = n % (d + CLK_ADDRESS_NONE);
  *q++ = (spread(n, CLK_ADDRESS_NONE) / d).w;
  *q++ = (long)((a + CLK_ADDRESS_NONE) / (float)b > 6.4f) * 6;
  *q++ = (enum Open)n / (enum Open)d;
  *q++ = ((char4)(a) / (char)b).z;
  *q++ = ((long3)(a) / (long3)(b)).z;
  *q++ = ((int4)(n) / (bool)d).y;
  int4 v[2] = {(int4)(n), (int4)(0)};
  v[i++].y /= d;
  *q++ = v[0].y * i;
  Packed p[2] = {{1, (int4)(0)}, {1, (int4)(n)}};
  p[i++].v %= d + CLK_ADDRESS_NONE;
  *q++ = p[1].v.x;
  char c = a;
  c /= (char)b;
  *q++ = c;
  int late = 0;
  late /= replaced(&late, n, d);
  *q++ = late;
  *q++ = ({ long t = a; t %= b; t; });
  *q++ = d == 7 ? n / -1 / n : n / 0 + n % CLK_ADDRESS_NONE + FP_ILOGB0 / -1 + INT_MIN % -1;
  *q++ = n / (d / (d / (d + CLK_ADDRESS_NONE)));
  *q++ = n / (sizeof(n + 1) / 4);
  // These must stay constant expressions.
  const int length = 12 / CLK_GLOBAL_MEM_FENCE;
  int table[length];
  *q++ = sizeof table / sizeof table[0];
  switch (d) {
    case 14 / CLK_GLOBAL_MEM_FENCE: *q++ = 4; break;
    default: *q++ = 0;
  }
  *q++ = (a * 2 + 1) / (b + 0 * sizeof(long long));
  *q++ = (long)(a * 5ULL / (b == 7 ? 1LL : 0LL * a + (b != 0)));
}

kernel void first(global const long *q, global long *y) { y[get_global_id(0)] = q[get_global_id(0)]; }

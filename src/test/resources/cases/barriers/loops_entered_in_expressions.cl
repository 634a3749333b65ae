// run: --buffer x=int:1,2,3,4 --buffer y=int[4] --buffer z=int[4] --buffer w=int[4] --launch 'nested(x, y, 3)@4/4' --launch 'leaves(x, z, 3)@4/4' --launch 'meets(x, w, 3)@4/4' --print y --print z --print w
// out: y = 90 106 84 115
// out: z = -3 3 103 31
// out: w = 25 26 23 24
// A jump or a case enters a loop inside a statement expression, in kernels with barriers.
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
#define SUM(from, n) ({ int s = 0, i = n; switch (from) { case 0: do { s += x[i & 3]; case 1: s += 10; } while (--i > 0); } s; })
kernel void nested(global const int *x, global int *y, int n) {
  local int t[4];
  int me = get_local_id(0);
  WAIT;
  t[me] = SUM(n & 1, n) + ({
    int total = 0, k = 0;
    const int *one = (const int[]){1};
    if (me & 1) goto middle;
    for (; k < n; k++) {
      total += SUM(me >> 1, 2);
    middle:
      total += *one;
    }
    total + __builtin_expect(n - 1, 2);
  });
  WAIT;
  y[me] = t[(me + 1) & 3];
}
int until(global const int *x, int me, int n) {
  for (int round = 0; round < 3; round++) {
    n += ({
      int i = 0;
      if (n & 1) goto test;
    again:
      if (x[me] == 2) return -n;
      if (x[me] == 3) break;
      if (x[me] == 4) goto out;
    test:
      if (i++ < n) goto again;
      i;
    });
  }
  return n;
out:
  return 100 + n;
}
kernel void leaves(global const int *x, global int *y, int n) {
  local int t[4];
  int me = get_local_id(0);
  WAIT;
  t[me] = until(x, me, n);
  WAIT;
  y[me] = t[(me + 1) & 3];
}
kernel void meets(global const int *x, global int *y, int n) {
  local int t[4];
  int me = get_local_id(0);
  y[me] = ({
    int v = x[me], i = n;
    switch (n & 1) {
    case 0:
      do {
        v = t[(me + 1) & 3];
        WAIT;
      case 1:
        t[me] = v + SUM(me & 1, 1);
        WAIT;
      } while (--i > 0);
    }
    v;
  });
}

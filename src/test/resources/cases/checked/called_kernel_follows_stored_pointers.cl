// A kernel that is called may reach more than its own arguments.
// run: --buffer table=ulong[1] --buffer y=int[2] --buffer z=int[3]
// run: --launch 'boxed(table, y)' --launch 'numbered(z, 3)@1/1' --print y --print z
// out: y = 0 7
// out: z = 3 3 9
// silent:
typedef struct { global int *p; } Box;
kernel void unbox(global ulong *table) { ((global Box *)table)->p[1] = 7; }
kernel void boxed(global ulong *table, global int *y) {
  ((global Box *)table)->p = y;
  unbox(table);
}

kernel void add(global int *y, local int *own, ulong other, int i) { *y = own[i] + *(local int *)other; }
kernel void set(local int *own, ulong other) { ((global int *)other)[2] = own[0] + 7; }
kernel void numbered(global int *y, int i) {
  local int a[4], b[4];
  a[i] = b[i] = 1;
  a[0] = b[0] = 2;
  add(y, a, (ulong)b, i);
  add(y + 1, b, (ulong)a, i);
  set(a, (ulong)y);
}

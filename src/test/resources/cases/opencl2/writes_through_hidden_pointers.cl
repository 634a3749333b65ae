// A reader waits for a slow kernel that writes its buffer through a compound literal, or through a
// pointer that a statement expression returns.
// run: --buffer a=int[1] --buffer b=int[1] --buffer c=int[1] --buffer y=int[1] --buffer z=int[1] --launch 'put(a, b, c, 1)' --launch 'get(a, y)' --launch 'get(b, z)' --print y --print z
// out: y = 1
// out: z = 2
global int *pick(global int *first, global int *second, int k) {
  ({ if (k) return first; });
  return second;
}
kernel void put(global int *a, global int *b, global int *c, int k) {
  uint s = 1;
  for (int i = 0; i < 100000; i++) s = s * s + k;
  c[0] = s;
  (global int *[]){c, a}[k][0] = 1;
  *pick(b, c, k) = 2;
}
kernel void get(global int *from, global int *to) { to[0] = from[0]; }

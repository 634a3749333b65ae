// A reader waits for a slow kernel that writes through pointers which an earlier one has stored.
// run: --buffer head=ulong[3] --buffer node=ulong[1] --buffer a=int[1] --buffer b=int[1] --buffer y=int[3] --launch 'link(head, node)' --launch 'keep(head, a, b)' --launch 'put(head, 1)' --launch 'get(a, b, y)' --print y
// out: y = 1 2 3
// fallbacks: always
global int variable;
kernel void link(global ulong *head, global ulong *node) { head[0] = (ulong)node; }
kernel void keep(global ulong *head, global int *a, global int *b) {
  *(global int *global *)head[0] = a;
  head[1] = as_ulong(b);
  head[2] = (ulong)&variable;
}
kernel void put(global ulong *head, int k) {
  uint s = 1;
  for (int i = 0; i < 100000; i++) s = s * s + k;
  **(global int *global *)head[0] = 1 + (s == 77);
  *(global int *)head[1] = 2;
  *(global int *)head[2] = 3;
}
kernel void get(global int *a, global int *b, global int *y) {
  y[0] = *a;
  y[1] = *b;
  y[2] = variable;
}

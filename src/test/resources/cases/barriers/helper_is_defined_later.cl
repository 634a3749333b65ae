// A helper that is inlined keeps its own names, though they are declared after its kernel.
// run: --buffer y=int[2] --buffer z=int[4] --launch 'meets(y, 1)@2/2' --launch 'sums(z)@4/4' --print y --print z
// out: y = 103 103
// out: z = 205 205 205 205
int scaled(int i);
int total(int i);
kernel void meets(global int *y, int n) {
  int scale = 3;
  if (n > 0) y[get_local_id(0)] = scaled(n) + scale;
}
__attribute__((intel_reqd_sub_group_size(4))) kernel void sums(global int *y) {
  int scale = 5;
  y[get_local_id(0)] = total(1) + scale;
}
constant int scale = 100;
int halved(int i) { return i / 2; }
int scaled(int i) {
  barrier(CLK_LOCAL_MEM_FENCE);
  return i * scale;
}
int total(int i) { return halved(sub_group_reduce_add(i) * scale); }

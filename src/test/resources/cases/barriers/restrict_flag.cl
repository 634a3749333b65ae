// A barrier makes the stores of other work-items visible through a restrict pointer too.
// run: --unchecked --buffer y=int[4] --buffer z=int[4] --buffer g=int[1] --launch 'near(y, local[1])@4/4' --launch 'far(z, g)@4/4' --print y --print z
// out: y = 4 4 4 4
// out: z = 3 7 3 3
kernel void near(global int *restrict y, local int *restrict shared) {
  int me = get_local_id(0);
  if (me == 0) *shared = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  int before = *shared;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me == 1) *shared = 3;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[me] = *shared + before;
}
kernel void far(global int *restrict z, global int *restrict shared) {
  int me = get_local_id(0), before = *shared;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (me == 1) *shared = 3;
  barrier(CLK_GLOBAL_MEM_FENCE);
  z[me] = *shared + before + (me == 1 ? 4 : 0);
}

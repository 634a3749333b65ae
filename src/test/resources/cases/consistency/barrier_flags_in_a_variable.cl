// A barrier has a global fence also if its flags come from a variable or a parameter. The local one stays local, so
// only one work-group has to reach it.
// run: --grid-barriers --buffer x=int[8] --buffer y=int[8] --buffer z=int[8] --launch 'mirror(x, y, z)@8/2' --print z
// out: z = 28 38 48 58 68 78 88 98
void meet(cl_mem_fence_flags flags) { barrier(flags); }
kernel void mirror(global int *x, global int *y, global int *z) {
  const cl_mem_fence_flags both = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE;
  int i = get_global_id(0);
  x[i] = i + 1;
  barrier(both);
  y[i] = 10 * x[7 - i] + x[7];
  if (get_group_id(0) == 0) meet(CLK_LOCAL_MEM_FENCE);
  meet(CLK_GLOBAL_MEM_FENCE);
  z[i] = y[7 - i] + 10;
}

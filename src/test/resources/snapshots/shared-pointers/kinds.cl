void meet(local int *const restrict flag) { *flag = 0; barrier(CLK_LOCAL_MEM_FENCE); }
kernel void tiled(global int *restrict y, local int *restrict tile) { meet(tile); *y = *tile; }
kernel void fenced(global const int *restrict x, global int *restrict y) {
  *y = *x;
  barrier(CLK_GLOBAL_MEM_FENCE);
}
kernel void untouched(global int *restrict y, local int *restrict own) { *y = *own = 1; }

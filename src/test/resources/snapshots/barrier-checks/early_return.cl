kernel void k(global int *y, int n) {
  if (get_global_id(0) >= n) return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  *y = 1;
}

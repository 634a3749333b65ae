// target: faulty
kernel void k(global int *y, int n) {
  if (n == 0) return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  for (int i = 0; i < n; i++) y[i]++;
}

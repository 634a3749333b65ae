// target: faulty
kernel void k(global int *y, local int *t, int n) {
  int me = get_local_id(0);
  t[me] = me < n ? y[me] : 0;
  for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < s) t[me] += t[me + s];
  }
  for (int i = 0; i < n; i++) y[me] += i;
}

// Scans and reductions of every width, on a group of 35 work-items in two dimensions.
// run: --buffer y=long[6] --launch 'widths(y)@7x5/7x5' --print y
// out: y = 4294967295 -2147483648 4818953306112 67 595 31
// The values come from Intel's CPU runtime.
kernel void widths(global long *y) {
  uint me = get_local_linear_id();
  long wide = work_group_scan_exclusive_add((long)me << 33);
  uint least = work_group_scan_exclusive_min(100 - me);
  int most = work_group_scan_exclusive_max(-(int)me);
  float sum = work_group_reduce_add(0.5f * me);
  ulong far = work_group_broadcast((ulong)me, 3, 4);
  if (me == 0) y[0] = least, y[1] = most;
  if (me == 34) y[2] = wide, y[3] = least, y[4] = 2 * sum, y[5] = far;
}

// Scans, votes and shuffles in sub-groups of 4, beside a kernel whose pipe falls back. The values follow from the specification.
// run: --buffer a=int[8] --buffer b=int[8] --buffer c=int[8] --launch 'mingle(a, b, c)@8/8' --print a --print b --print c
// out: a = 100 301 603 1006 500 1105 1811 2618
// out: b = 231 131 431 331 670 570 870 770
// out: c = 2 3 4 -1 6 7 8 -5
// fallbacks: always
int both_scans(int x) { return 100 * sub_group_scan_inclusive_add(x) + sub_group_scan_exclusive_add(x); }
__attribute__((intel_reqd_sub_group_size(4)))
kernel void mingle(global int *a, global int *b, global int *c) {
  int me = get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id(), x = me + 1;
  a[me] = both_scans(x);
  b[me] = 100 * sub_group_shuffle_xor(x, 1) + 10 * sub_group_broadcast(x, 2) + sub_group_any(x == 2);
  c[me] = intel_sub_group_shuffle_down((int2)(0, x), (int2)(0, -x), 1).y;
}
kernel void unrelated(write_only pipe int p) { int one = 1; write_pipe(p, &one); }

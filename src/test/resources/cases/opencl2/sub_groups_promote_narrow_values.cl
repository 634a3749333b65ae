// Only an extension gives a sub-group's sums overloads for narrow integers, and none does so for bool.
// run: --buffer y=int[4] --buffer z=int[4] --launch 'sums(y, z)@4/4' --print y --print z
// fallbacks: always
// out: y = 2147483647 1 1 1
// out: z = 800 800 800 800
#ifdef cl_khr_subgroup_extended_types
#define WRAPPED 768
#else
#define WRAPPED 0
#endif
__attribute__((intel_reqd_sub_group_size(4))) kernel void sums(global int *y, global int *z) {
  int i = get_local_id(0);
  bool low = i < 3;
  uchar byte = 200;
  y[i] = sub_group_scan_exclusive_min(low);
  z[i] = sub_group_reduce_add(byte) + WRAPPED;
}

// run: --buffer x=int[4] --buffer y=int[4] --buffer z=int[4] --launch 'around(x)@4/2' --launch 'to_test(y, 3)@4/4' --launch 'to_middle(z, 3)@4/4' --print x --print y --print z
// out: x = 70 71 72 73
// out: y = 6 3 4 5
// out: z = 2 3 0 1
// Each jump enters a loop with a barrier below its top.
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
kernel void around(global int *y) {
  int me = get_global_id(0);
  goto first;
second:
  WAIT;
  goto third;
first:;
  int kept = y[me] + 70 + me;
  WAIT;
  goto second;
third:
  y[me] = kept;
}
kernel void to_test(global int *y, int n) {
  local int t[4];
  int me = get_local_id(0), value = me, i = 0;
  goto test;
body:
  t[me] = value;
  WAIT;
  value = t[(me + 1) & 3] + 1;
  WAIT;
test:
  if (i++ < n) goto body;
  y[me] = value;
}
kernel void to_middle(global int *y, int n) {
  local int t[4];
  int me = get_local_id(0), value = me, i = 0;
  goto middle;
  for (; i < n; i++) {
    value = t[(me + 1) & 3];
    WAIT;
  middle:
    t[me] = value;
    WAIT;
  }
  y[me] = value;
}

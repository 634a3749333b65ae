// An offset or a count is evaluated once, also if only the driver knows its type.
// run: --buffer x=int:1,2,3,4,5,6,7,8 --buffer y=int[6] --launch 'k(x, y)@1' --print y
// out: y = 3 2 3 0 7 7
kernel void k(global int *x, global int *y) {
  local int copy[4];
  int i = 1, count = 2;
  y[0] = vload2(i++ * __builtin_expect(1, 1), x).x;
  y[1] = i;
  event_t done = async_work_group_copy(copy, x, count++ * __builtin_expect(1, 1), 0);
  wait_group_events(1, &done);
  y[2] = count;
  vstore2((int2)7, i++ * __builtin_expect(1, 1), y);
}

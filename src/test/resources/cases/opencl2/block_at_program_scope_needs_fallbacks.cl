// Only the blocks at program scope use a static variable, a sub-group and a work-group function.
// run: --buffer y=int[4] --launch 'use(y)@1/1' --print y
// fallbacks: always
// out: y = 4 5 6 7
int (^const next)(void) = ^int(void) { static global int count = 3; return ++count; };
int (^const shared)(int) = ^int(int value) { return sub_group_broadcast(value, 0); };
int (^const total)(int) = ^int(int value) { return work_group_reduce_add(value); };
kernel void use(global int *y) {
  y[0] = next();
  y[1] = next();
  y[2] = shared(6);
  y[3] = total(7);
}

// Memory orders and scopes are enough to make a program one of OpenCL 2.0.
// run: --buffer y=int[2] --launch 'compare(y)' --print y
// out: y = 1 0
kernel void compare(global int *y) {
  memory_order order = memory_order_acquire;
  memory_scope scope = memory_scope_device;
  y[0] = order == memory_order_acquire;
  y[1] = scope == memory_scope_work_group;
}

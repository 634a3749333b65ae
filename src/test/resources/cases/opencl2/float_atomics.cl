// Floats add up atomically, with both kinds of atomic function, and min and max pass over NaN.
// run: --buffer x=float[3] --buffer y=float[3] --launch 'k(x, y)@64/16' --print x --print y
// out: x = 1344 -10.5 52.5
// out: y = 1344 -10.5 -64
kernel void k(global float *x, global atomic_float *y) {
  local float own[1];
  if (get_local_id(0) == 0) own[0] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  float value = get_global_id(0) - 10.5f;
  atomic_add(own, value);
  atomic_min(x + 1, value);
  atomic_max(&x[2], get_global_id(0) == 5 ? NAN : value);
  atomic_fetch_add(y, value);
  atomic_fetch_min_explicit(y + 1, value, memory_order_relaxed);
  atomic_fetch_sub(y + 2, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(x, own[0]);
}

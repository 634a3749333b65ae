// Each argument is evaluated once, also one that the fallback does not need.
// run: --buffer a=int[1] --buffer y=int[8] --launch 'count(a, y)@1/1' --print y --print a
// out: y = 1 1 1 1 1 1 1 1
// out: a = 7
kernel void count(global atomic_int *a, global int *y) {
  int old = 5;
  atomic_store_explicit(a, 3, memory_order_relaxed, (y[0]++, memory_scope_device));
  atomic_fetch_add_explicit(a, 2, memory_order_relaxed, (y[1]++, memory_scope_device));
  atomic_compare_exchange_strong_explicit(a, &old, 7, memory_order_relaxed, (y[2]++, memory_order_relaxed), memory_scope_device);
  y[7] = atomic_load_explicit(a, memory_order_relaxed, (y[3]++, memory_scope_device)) == 7;
  int flags = 0, order = 0, scope = 0;
  atomic_work_item_fence((flags++, CLK_GLOBAL_MEM_FENCE), (order++, memory_order_acq_rel), (scope++, memory_scope_work_group));
  y[4] = flags * order * scope;
  work_group_barrier(CLK_LOCAL_MEM_FENCE, (y[5]++, memory_scope_work_group));
  sub_group_barrier(CLK_LOCAL_MEM_FENCE, (y[6]++, memory_scope_work_group));
}

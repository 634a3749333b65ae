// Static variables, a pointer between program-scope variables, and C11 atomics in global and local memory.
// run: --buffer y=int[4] --launch 'count(y)@8/4' --launch 'count(y)@8/4' --launch 'show(y)' --print y
// out: y = 115 8 23 4
typedef struct { atomic_int calls; float scale; } Tally;
global Tally tally = {ATOMIC_VAR_INIT(7), 0.5f};
global float *global scale = &tally.scale;
int ticket(void) {
  static global atomic_int next = ATOMIC_VAR_INIT(100);
  return atomic_fetch_add_explicit(&next, 1, memory_order_relaxed, memory_scope_device);
}
kernel void count(global atomic_int *y) {
  local atomic_uint arrived;
  if (get_local_linear_id() == 0) atomic_init(&arrived, 0);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  atomic_fetch_max(y, ticket());
  for (int seen = 0; !atomic_compare_exchange_weak(&tally.calls, &seen, seen + 1);) {}
  atomic_fetch_add(&arrived, 1);
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  atomic_store(y + 3, atomic_load(&arrived));
}
kernel void show(global int *y) {
  y[1] = 16 * *scale;
  y[2] = atomic_load(&tally.calls);
}

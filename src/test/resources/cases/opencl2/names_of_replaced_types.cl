// A variable or a field may be named like a type that a fallback replaces.
// fallbacks: always
// run: --options=-cl-std=CL2.0 --buffer y=int[2] --launch 'named(y)@1' --print y
// out: y = 3 4
struct Setting {
  int memory_order;
};

kernel void named(global int *y) {
  struct Setting setting = {3};
  memory_order order = memory_order_relaxed;
  int memory_scope = 4;
  y[0] = setting.memory_order;
  atomic_store_explicit((global atomic_int *)y + 1, memory_scope, order);
}

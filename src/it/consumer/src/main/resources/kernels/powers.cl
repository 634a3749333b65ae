typedef struct { int a, b; } Pair;

// Raises each number to the power POWER.
kernel void raise(global int *x) {
  int base = x[get_global_id(0)];
  for (int i = 1; i < POWER; i++) x[get_global_id(0)] *= base;
}

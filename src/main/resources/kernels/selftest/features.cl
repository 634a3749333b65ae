// The OpenCL 2.0 features of `sluice selftest`, each built alone. Each leaves the sum of 16 values in `sum`.

#ifdef PIPES
kernel void first(global const int *values, global int *sum, write_only pipe int out) {
  int value = values[get_global_id(0)];
  write_pipe(out, &value);
}

kernel void second(global const int *values, global int *sum, read_only pipe int in) {
  int value;
  if (read_pipe(in, &value) == 0) atomic_add(sum, value);
}
#endif

#ifdef DEVICE_ENQUEUE
kernel void first(global const int *values, global int *sum) {
  int i = get_global_id(0);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ atomic_add(sum, values[i]); });
}
#endif

#ifdef PROGRAM_VARIABLES
global int kept[16];

kernel void first(global const int *values, global int *sum) { kept[get_global_id(0)] = values[get_global_id(0)]; }

kernel void second(global const int *values, global int *sum) { atomic_add(sum, kept[get_global_id(0)]); }
#endif

#ifdef WORK_GROUP_FUNCTIONS
kernel void first(global const int *values, global int *sum) {
  int total = work_group_reduce_add(values[get_global_id(0)]);
  if (get_local_id(0) == 0) atomic_add(sum, total);
}
#endif

#ifdef GRID_BARRIERS
kernel void first(global int *values, global int *sum) {
  int i = get_global_id(0);
  for (int step = 8; step > 0; step /= 2) {
    if (i < step) values[i] += values[i + step];
    grid_barrier();
  }
  if (i == 0) *sum = values[0];
}
#endif

// Small programs with known answers. Each sets out[0] to 1 only if the feature works.
// The host runs `first` and then `second` on 64 work-items in groups of 16, and then `judge` on one.

#if defined PROBE_PIPES
// The pipe holds 48 packets. Intel's CPU runtime loses them all after one write too many.
kernel void first(global int *out, write_only pipe int p) {
  int one = 1;
  if (write_pipe(p, &one) != 0) atomic_inc(out + 1);
}
kernel void second(global int *out, read_only pipe int p) {
  int packet;
  if (read_pipe(p, &packet) == 0) atomic_add(out + 2, packet);
}
kernel void judge(global int *out) { out[0] = out[1] == 16 && out[2] == 48; }

#elif defined PROBE_DEVICE_ENQUEUE
kernel void first(global int *out) {
  int amount = get_global_id(0);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ atomic_add(out + 1, amount); });
}
kernel void judge(global int *out) { out[0] = out[1] == 63 * 64; }

#elif defined PROBE_PROGRAM_VARIABLES
global int kept[2] = {5, 7};
kernel void first(global int *out) { atomic_add(&kept[1], kept[0]); }
kernel void judge(global int *out) { out[0] = kept[1] == 7 + 64 * 5; }

#elif defined PROBE_WORK_GROUP_FUNCTIONS
kernel void first(global int *out) {
  int me = get_local_linear_id();
  int sum = work_group_scan_exclusive_add(me);
  int most = work_group_reduce_max(me);
  int third = work_group_broadcast(me, 3);
  int any = work_group_any(me == 9);
  if (sum == me * (me - 1) / 2 && most == 15 && third == 3 && any) atomic_inc(out + 1);
}
kernel void judge(global int *out) { out[0] = out[1] == 64; }

#elif defined PROBE_DOUBLE_LITERALS
kernel void judge(global int *out) { out[0] = sizeof(0.5) == 8; }

#elif defined PROBE_GENERIC_POINTERS
kernel void judge(global int *out) {
  local int near[1];
  int mine = 0;
  for (int i = 0; i < 3 + out[2]; i++) *(i == 0 ? (int *)(out + 1) : i == 1 ? (int *)near : &mine) = i + 1;
  int *any = near;
  out[0] = out[1] == 1 && near[0] == 2 && mine == 3 && to_local(any) == near;
}

#elif defined PROBE_C11_ATOMICS
kernel void first(global atomic_int *out) { atomic_fetch_add(out + 1, 2); }
kernel void judge(global atomic_int *out) {
  int expected = 128;
  atomic_store(out, atomic_compare_exchange_strong(out + 1, &expected, 3) && atomic_load(out + 1) == 3);
}

#elif defined PROBE_SHARED_LOCAL_SCALARS
kernel void first(global int *out) {
  local float a;
  local float b;
  if (get_local_id(0) == 0) a = 5;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) b = 7;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (a == 5 && b == 7) atomic_inc(out + 1);
}
kernel void judge(global int *out) { out[0] = out[1] == 64; }
#endif

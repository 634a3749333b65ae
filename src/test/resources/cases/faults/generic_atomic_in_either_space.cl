// Work-items count through one generic pointer, half of them in local memory.
// run: --buffer y=int[2] --launch 'count(y, local[1])@8/8' --print y
// out: y = 4 4
kernel void count(global atomic_int *y, local atomic_int *near) {
  if (get_local_id(0) == 0) atomic_init(near, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_int *counter = y;
  if (get_local_id(0) & 1) counter = near;
  atomic_fetch_add(counter, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_store(y + 1, atomic_load(near));
}

// PoCL 7 runs the code after a conditional barrier twice in a group of one, if a branch follows that barrier.
// run: --fallback always --buffer y=int[2] --launch 'some(y)@6/1' --launch 'some(y)@24/4' --print y
// out: y = 45 12
// fallbacks: auto
kernel void some(global int *y) {
  int id = get_group_id(0), sum = 0, shared = 0;
  if (id % 2) sum = work_group_reduce_add(id);
  if (get_local_id(0) == 0) atomic_add(y, sum);
  if (id % 2 == 0) shared = work_group_broadcast(id, 0);
  if (get_local_id(0) == 0) atomic_add(y + 1, shared);
}

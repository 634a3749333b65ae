// A quicksort that recurses on the device. One work-group partitions each range, a block at a time.
#define GROUP 64

kernel void partition(global int *values, global int *spare, int from, int count);

// The whole array arrives through a pipe, in blocks.
kernel void load(global const int *values, int count, write_only pipe int blocks) {
  int start = get_group_id(0) * GROUP, size = min(GROUP, count - start), me = get_local_id(0);
  reserve_id_t block = work_group_reserve_write_pipe(blocks, size);
  if (me < size) write_pipe(blocks, block, me, values + start + me);
  work_group_commit_write_pipe(blocks, block);
}

// Moves a block's small values to the front of a range and its large ones to the back. `ends` counts both so far.
int2 place(global int *range, int count, int2 ends, bool present, int value, int pivot) {
  int low = present && value < pivot, high = present && value > pivot;
  // One scan serves both counts.
  int before = work_group_scan_exclusive_add(low | high << 16);
  if (low) range[ends.x + (before & 0xFFFF)] = value;
  if (high) range[count - 1 - ends.y - (before >> 16)] = value;
  int all = work_group_broadcast(before + (low | high << 16), GROUP - 1);
  return ends + (int2)(all & 0xFFFF, all >> 16);
}

void sort_later(global int *values, global int *spare, int from, int count) {
  if (count > 1) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(GROUP, GROUP),
                   ^{ partition(values, spare, from, count); });
  }
}

// Copies a partitioned range back, with the pivots in its middle, and leaves both sides to children.
void recurse(global int *values, global int *spare, int from, int count, int2 ends, int pivot) {
  work_group_barrier(CLK_GLOBAL_MEM_FENCE);
  for (int i = get_local_id(0); i < count; i += GROUP) {
    values[from + i] = i < ends.x || i >= count - ends.y ? spare[from + i] : pivot;
  }
  if (get_local_id(0) == 0) {
    sort_later(values, spare, from, ends.x);
    sort_later(values, spare, from + count - ends.y, ends.y);
  }
}

kernel void partition(global int *values, global int *spare, int from, int count) {
  int pivot = values[from + count / 2];
  int2 ends = 0;
  for (int start = 0; start < count; start += GROUP) {
    int i = start + get_local_id(0);
    ends = place(spare + from, count, ends, i < count, values[from + min(i, count - 1)], pivot);
  }
  recurse(values, spare, from, count, ends, pivot);
}

kernel void sort(read_only pipe int blocks, global int *values, global int *spare, int count, int pivot) {
  int2 ends = 0;
  for (int start = 0; start < count; start += GROUP) {
    int size = min(GROUP, count - start), me = get_local_id(0), value = 0;
    reserve_id_t block = work_group_reserve_read_pipe(blocks, size);
    if (me < size) read_pipe(blocks, block, me, &value);
    work_group_commit_read_pipe(blocks, block);
    ends = place(spare, count, ends, me < size, value, pivot);
  }
  recurse(values, spare, 0, count, ends, pivot);
}

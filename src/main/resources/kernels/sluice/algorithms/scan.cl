// `totals` reduces each tile. `scan` scans each tile, from the exclusive scan of those totals.
#if GROUP == 1
TILED totals(global const T *in, ulong count, global T *out) {
  T sum = identity();
  for (ulong at = FIRST, end = at + tile_size(count); at < end; at++) sum = combine(sum, in[at]);
  out[get_group_id(0)] = sum;
}

TILED scan(global const T *in, ulong count, global const T *starts, int inclusive, global T *out) {
  T sum = identity();
  if (get_group_id(0) > 0) sum = starts[get_group_id(0)];
  for (ulong at = FIRST, end = at + tile_size(count); at < end; at++) {
    T next = combine(sum, in[at]);
    out[at] = inclusive ? next : sum;
    sum = next;
  }
}
#else
// Loads the tile with neighbouring work-items at neighbouring addresses, and returns the total of this one's run.
T load(global const T *in, uint size, local T *tile) {
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) tile[k * GROUP + ME] = k * GROUP + ME < size ? in[k * GROUP + ME] : identity();
  barrier(CLK_LOCAL_MEM_FENCE);
  T sum = identity();
  for (uint k = 0; k < ITEMS; k++) sum = combine(sum, tile[ME * ITEMS + k]);
  return sum;
}

TILED totals(global const T *in, ulong count, global T *out) {
  local T tile[TILE], square[SQUARE];
  T own = load(in + FIRST, tile_size(count), tile);
  T sum = combine(before_me(own, square), own);
  if (ME == GROUP - 1) out[get_group_id(0)] = sum;
}

TILED scan(global const T *in, ulong count, global const T *starts, int inclusive, global T *out) {
  local T tile[TILE], square[SQUARE];
  uint size = tile_size(count);
  T sum = before_me(load(in + FIRST, size, tile), square);
  if (get_group_id(0) > 0) sum = combine(starts[get_group_id(0)], sum);
  for (uint k = 0; k < ITEMS; k++) {
    T next = combine(sum, tile[ME * ITEMS + k]);
    tile[ME * ITEMS + k] = inclusive ? next : sum;
    sum = next;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) {
    if (k * GROUP + ME < size) out[FIRST + k * GROUP + ME] = tile[k * GROUP + ME];
  }
}
#endif

// `totals` reduces VALUE over each tile. `scan` scans each tile, from the inclusive scan of those totals.
// The includer may say what becomes of the results.
#ifndef OUTPUTS
#define OUTPUTS global T *out, int inclusive
#define RESULT(before, after) (inclusive ? (after) : (before))
#define STORE(at, result) out[at] = (result)
#endif

#if GROUP == 1
TILED totals(ulong count, global T *out INPUTS) {
  T sum = identity();
  for (ulong at = FIRST, end = at + tile_size(count); at < end; at++) sum = combine(sum, VALUE(at));
  out[get_group_id(0)] = sum;
}

TILED scan(ulong count, global const T *ends, OUTPUTS INPUTS) {
  T sum = identity();
  if (get_group_id(0) > 0) sum = ends[get_group_id(0) - 1];
  for (ulong at = FIRST, end = at + tile_size(count); at < end; at++) {
    T next = combine(sum, VALUE(at)), result = RESULT(sum, next);
    STORE(at, result);
    sum = next;
  }
}
#else
// Loads the tile with neighbouring work-items at neighbouring indexes, and returns the total of this one's run.
T load(uint size, local T *tile INPUTS) {
  if (size == TILE) {
    T own[ITEMS];
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) own[k] = VALUE(FIRST + ME + k * GROUP);
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) tile[k * GROUP + ME] = own[k];
  } else {
    for (uint at = ME; at < TILE; at += GROUP) tile[at] = at < size ? VALUE(FIRST + at) : identity();
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  T sum = identity();
  for (uint k = 0; k < ITEMS; k++) sum = combine(sum, tile[ME * ITEMS + k]);
  return sum;
}

TILED totals(ulong count, global T *out INPUTS) {
  local T tile[TILE], square[SQUARE];
  T own = load(tile_size(count), tile PASSED);
  T sum = combine(before_me(own, square), own);
  if (ME == GROUP - 1) out[get_group_id(0)] = sum;
}

TILED scan(ulong count, global const T *ends, OUTPUTS INPUTS) {
  local T tile[TILE], square[SQUARE];
  uint size = tile_size(count);
  T sum = before_me(load(size, tile PASSED), square);
  if (get_group_id(0) > 0) sum = combine(ends[get_group_id(0) - 1], sum);
  for (uint k = 0; k < ITEMS; k++) {
    T next = combine(sum, tile[ME * ITEMS + k]);
    tile[ME * ITEMS + k] = RESULT(sum, next);
    sum = next;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) {
    if (k * GROUP + ME < size) {
      T result = tile[k * GROUP + ME];
      STORE(FIRST + ME + k * GROUP, result);
    }
  }
}
#endif

// `totals` reduces VALUE for each group, with an operator that commutes.
#if GROUP == 1
// Sums that do not wait for each other become the lanes of a vector.
#define LANES 16

TILED totals(ulong count, global T *out INPUTS) {
  T lanes[LANES], sum = identity();
  ulong at = FIRST, end = at + tile_size(count);
#pragma unroll
  for (uint k = 0; k < LANES; k++) lanes[k] = identity();
  for (; at + LANES <= end; at += LANES) {
#pragma unroll
    for (uint k = 0; k < LANES; k++) lanes[k] = combine(lanes[k], VALUE(at + k));
  }
  for (uint k = 0; k < LANES; k++) sum = combine(sum, lanes[k]);
  for (; at < end; at++) sum = combine(sum, VALUE(at));
  out[get_group_id(0)] = sum;
}
#else
TILED totals(ulong count, global T *out INPUTS) {
  local T square[SQUARE];
  T own = identity();
  IN_WHOLE_TILES(at) {
    T part = VALUE(at);
#pragma unroll
    for (uint k = 1; k < ITEMS; k++) part = combine(part, VALUE(at + k * GROUP));
    own = combine(own, part);
  }
  IN_THE_REST(at) own = combine(own, VALUE(at));
  T sum = combine(before_me(own, square), own);
  if (ME == GROUP - 1) out[get_group_id(0)] = sum;
}
#endif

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
    T part = identity();
#pragma unroll
    for (uint k = 0; k < ITEMS / 4; k++) {
      ulong quad = (at - ME) / 4 + ME + k * GROUP;
      T low = combine(VALUE_IN_QUAD(quad, 0), VALUE_IN_QUAD(quad, 1)), high = combine(VALUE_IN_QUAD(quad, 2), VALUE_IN_QUAD(quad, 3));
      part = combine(part, combine(low, high));
    }
    own = combine(own, part);
  }
  IN_THE_REST(at) own = combine(own, VALUE(at));
  T sum = combine(before_me(own, square), own);
  if (ME == GROUP - 1) out[get_group_id(0)] = sum;
}
#endif

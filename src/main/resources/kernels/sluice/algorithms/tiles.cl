// A work-group takes a tile of GROUP * ITEMS elements. The includer gives T, combine(a, b) and identity().
// No group waits for another, and no barrier stands in a loop. On a CPU, a group is one work-item.
#define GROUP (SIDE * SIDE)
#define TILE (GROUP * ITEMS)
#define ME ((uint)get_local_id(0))
#define FIRST ((ulong)get_group_id(0) * TILE)
#define TILED __attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void

uint tile_size(ulong count) { return (uint)min(count - FIRST, (ulong)TILE); }

#if GROUP > 1
// A square of values, with each row's total after it. The odd row length avoids bank conflicts.
#define SQUARE (SIDE * (SIDE + 1))

// Returns the combination of what the earlier work-items of the group give.
T before_me(T own, local T *square) {
  square[ME + ME / SIDE] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ME < SIDE) {
    local T *row = square + ME * (SIDE + 1);
    T sum = identity();
    for (int k = 0; k < SIDE; k++) {
      T next = combine(sum, row[k]);
      row[k] = sum;
      sum = next;
    }
    row[SIDE] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  T sum = identity();
  for (uint row = 0; row < ME / SIDE; row++) sum = combine(sum, square[row * (SIDE + 1) + SIDE]);
  return combine(sum, square[ME + ME / SIDE]);
}
#endif

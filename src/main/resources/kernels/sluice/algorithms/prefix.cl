// A scan across a work-group. The includer gives T, combine(a, b) and identity().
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

// `tally` adds WEIGHT to the bin BIN for each index, unless there is no such bin.
#if GROUP == 1
// Each work-item has a row of bins to itself.
TILED tally(ulong count, uint bins, global T *table INPUTS) {
  global T *row = table + get_group_id(0) * bins;
  ulong share = (count + get_num_groups(0) - 1) / get_num_groups(0);
  for (uint bin = 0; bin < bins; bin++) row[bin] = 0;
  for (ulong at = get_group_id(0) * share, end = min(count, at + share); at < end; at++) {
    uint bin = BIN(at);
    if (bin < bins) row[bin] += WEIGHT(at);
  }
}

TILED add_rows(ulong bins, uint rows, global const T *table, global T *out) {
  for (uint row = 0; row < rows; row++) {
    for (ulong at = FIRST, end = at + tile_size(bins); at < end; at++) out[at] = (row > 0 ? out[at] : 0) + table[row * bins + at];
  }
}
#else
#if WIDE_SUMS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define ADD atom_add
#else
#define ADD atomic_add
#endif
// The copies of a bin lie side by side, and their number is a power of two.
#if IN_LOCAL
#define PLACE(bin) (own + (bin) * copies + (ME & (copies - 1)))
#else
#define PLACE(bin) (out + (bin))
#endif

// The bins in `out` start as zeros.
TILED tally(ulong count, uint bins, uint copies, local T *own, global T *out INPUTS) {
  for (uint at = ME; at < bins * copies; at += GROUP) own[at] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  IN_WHOLE_TILES(at) {
    // No load moves past an atomic, so all come first.
    uint bin[ITEMS];
    T weight[ITEMS];
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) bin[k] = BIN(at + k * GROUP);
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) weight[k] = bin[k] < bins ? WEIGHT(at + k * GROUP) : 0;
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) {
      if (bin[k] < bins) ADD(PLACE(bin[k]), weight[k]);
    }
  }
  IN_THE_REST(at) {
    uint bin = BIN(at);
    if (bin < bins) ADD(PLACE(bin), WEIGHT(at));
  }
#if IN_LOCAL
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = ME; bin < bins; bin += GROUP) {
    T sum = 0;
    for (uint k = 0; k < copies; k++) sum += own[bin * copies + ((ME + k) & (copies - 1))];
    if (sum != 0) ADD(out + bin, sum);
  }
#endif
}
#endif

// One stable pass of a radix sort, on keys as unsigned words K. `count_digits` counts each digit in each tile. After an
// exclusive scan of the counts, `scatter` moves the keys, and with VALUES the values.
#define BITS ((GROUP == 1) & (KEY_BYTES > 1) ? 8 : 4)
#define DIGITS (1 << BITS)
#define COUNT_OF(d) ((d) * get_num_groups(0) + get_group_id(0))

uint digit(K key, uint shift) { return (uint)(ranked(key) >> shift) & (DIGITS - 1); }

#if GROUP == 1
TILED count_digits(global const K *keys, ulong count, uint shift, global uint *counts) {
  uint own[DIGITS] = {0};
  for (ulong at = FIRST, end = at + tile_size(count); at < end; at++) own[digit(keys[at], shift)]++;
  for (uint d = 0; d < DIGITS; d++) counts[COUNT_OF(d)] = own[d];
}

TILED scatter(global const K *keys, ulong count, uint shift, global const uint *starts, global K *sorted
#ifdef VALUES
              , global const sluice_V *values, global sluice_V *moved
#endif
) {
  uint next[DIGITS];
  for (uint d = 0; d < DIGITS; d++) next[d] = starts[COUNT_OF(d)];
  for (ulong at = FIRST, end = at + tile_size(count); at < end; at++) {
    uint to = next[digit(keys[at], shift)]++;
    sorted[to] = keys[at];
#ifdef VALUES
    moved[to] = values[at];
#endif
  }
}
#else
// A work-item has at most 15 keys and there are 16 digits, so its counts fit the nibbles of a ulong. In local memory
// they lie digit by digit, in padded runs of 16 for each work-item to add up.
#define RUN 18
#define PLACE(d, item) ((d) * (GROUP / 16 * RUN) + (item) + (item) / 16 * (RUN - 16))

uint share_counts(ulong nibbles, local ushort *table) {
#pragma unroll
  for (uint d = 0; d < DIGITS; d++) table[PLACE(d, ME)] = (nibbles >> 4 * d) & 15;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (uint k = 0; k < 16; k++) sum += table[ME * RUN + k];
  return sum;
}

TILED count_digits(global const K *keys, ulong count, uint shift, global uint *counts) {
  local ushort table[GROUP * RUN];
  local uint sums[GROUP];
  uint size = tile_size(count);
  ulong nibbles = 0;
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) {
    if (k * GROUP + ME < size) nibbles += 1UL << 4 * digit(keys[FIRST + k * GROUP + ME], shift);
  }
  sums[ME] = share_counts(nibbles, table);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ME < DIGITS) {
    uint sum = 0;
    for (uint k = 0; k < GROUP / 16; k++) sum += sums[ME * (GROUP / 16) + k];
    counts[COUNT_OF(ME)] = sum;
  }
}

// Sorts the tile in local memory first, so that each digit's keys go out in one run.
TILED scatter(global const K *keys, ulong count, uint shift, global const uint *starts, global K *sorted
#ifdef VALUES
              , global const sluice_V *values, global sluice_V *moved
#endif
) {
  local K tile[TILE];
  local ushort table[GROUP * RUN];
  local uint square[SQUARE], bases[DIGITS];
#ifdef VALUES
  local ushort origins[TILE];
#endif
  uint size = tile_size(count);
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) tile[k * GROUP + ME] = k * GROUP + ME < size ? keys[FIRST + k * GROUP + ME] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  K own[ITEMS];
  ulong nibbles = 0;
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) {
    own[k] = tile[ME * ITEMS + k];
    if (ME * ITEMS + k < size) nibbles += 1UL << 4 * digit(own[k], shift);
  }
  uint sum = before_me(share_counts(nibbles, table), square);
  for (uint k = 0; k < 16; k++) {
    uint next = sum + table[ME * RUN + k];
    table[ME * RUN + k] = sum;
    sum = next;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ME < DIGITS) bases[ME] = starts[COUNT_OF(ME)] - table[PLACE(ME, 0)];
  nibbles = 0;
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) {
    if (ME * ITEMS + k < size) {
      uint d = digit(own[k], shift), to = table[PLACE(d, ME)] + ((nibbles >> 4 * d) & 15);
      nibbles += 1UL << 4 * d;
      tile[to] = own[k];
#ifdef VALUES
      origins[to] = ME * ITEMS + k;
#endif
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint k = 0; k < ITEMS; k++) {
    uint at = k * GROUP + ME;
    if (at < size) {
      uint to = bases[digit(tile[at], shift)] + at;
      sorted[to] = tile[at];
#ifdef VALUES
      moved[to] = values[FIRST + origins[at]];
#endif
    }
  }
}
#endif

// The first k of VALUE in a sort; TopK.java has the method. An entry is a ranked key, and an index that breaks ties.
#if KEY_BYTES < 8
typedef ulong sluice_Entry;
#define ENTRY(key, at) ((ulong)(key) << 32 | (uint)(at))
#define INDEX(entry) ((uint)(entry))
#define BEFORE(a, b) ((a) < (b))
#else
typedef ulong2 sluice_Entry;
#define ENTRY(key, at) ((ulong2)((key), (at)))
#define INDEX(entry) ((uint)(entry).y)
#define BEFORE(a, b) ((a).x < (b).x || ((a).x == (b).x && (a).y < (b).y))
#endif
#define RANK(at) ranked(AS_KEY(VALUE(at)))
#define ENTRY_AT(at) ((at) < count ? ENTRY(RANK(at), at) : (sluice_Entry)(ULONG_MAX))

TILED results(ulong k, global const sluice_Entry *best, global OUT *values, global uint *indexes INPUTS) {
  ulong place = get_global_id(0);
  if (place >= k) return;
  indexes[place] = INDEX(best[place]);
  PUT(values, place, VALUE(INDEX(best[place])));
}

#if GROUP == 1
// A column is a stretch of indexes, so its first one breaks ties as well as its leader's would.
TILED leaders(ulong count, ulong columns, ulong rows, global sluice_Entry *out INPUTS) {
  ulong first = get_global_id(0) * rows;
  K best = ~(K)0;
  for (ulong at = first, end = min(count, first + rows); at < end; at++) {
    K key = RANK(at);
    best = key < best ? key : best;
  }
  out[get_global_id(0)] = first < count ? ENTRY(best, first) : (sluice_Entry)(ULONG_MAX);
}

TILED members(ulong count, ulong columns, ulong rows, ulong k, global const sluice_Entry *best, global sluice_Entry *out INPUTS) {
  ulong first = INDEX(best[get_global_id(0)]);
  for (ulong row = 0; row < rows; row++) out[get_global_id(0) * rows + row] = ENTRY_AT(first + row);
}

// Puts an entry into a heap that has the last of its entries on top, from a hole downwards.
void sink(global sluice_Entry *heap, ulong size, ulong hole, sluice_Entry entry) {
  for (ulong child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    if (child + 1 < size) child += BEFORE(heap[child], heap[child + 1]) ? 1 : 0;
    if (!BEFORE(entry, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = entry;
}

// Leaves the first k entries at the start, in their order.
TILED select_first(ulong size, ulong k, global sluice_Entry *entries INPUTS) {
  for (ulong at = k / 2; at-- > 0;) sink(entries, k, at, entries[at]);
  for (ulong at = k; at < size; at++) {
    if (BEFORE(entries[at], entries[0])) sink(entries, k, 0, entries[at]);
  }
  for (ulong last = k - 1; last > 0; last--) {
    sluice_Entry entry = entries[last];
    entries[last] = entries[0];
    sink(entries, last, 0, entry);
  }
}
#else
// A column has every `columns`th index, so neighbouring work-items read neighbouring elements.
TILED leaders(ulong count, ulong columns, ulong rows, global sluice_Entry *out INPUTS) {
  ulong at = get_global_id(0);
  if (at >= columns) return;
  K best = ~(K)0;
  uint place = at;
  for (; at + (ITEMS - 1) * columns < count; at += ITEMS * columns) {
    K keys[ITEMS];
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) keys[k] = RANK(at + k * columns);
#pragma unroll
    for (uint k = 0; k < ITEMS; k++) {
      place = keys[k] < best ? (uint)at + k * (uint)columns : place;
      best = min(best, keys[k]);
    }
  }
  for (; at < count; at += columns) {
    K key = RANK(at);
    place = key < best ? (uint)at : place;
    best = min(best, key);
  }
  out[get_global_id(0)] = ENTRY(best, place);
}

TILED members(ulong count, ulong columns, ulong rows, ulong k, global const sluice_Entry *best, global sluice_Entry *out INPUTS) {
  ulong place = get_global_id(0);
  if (place >= k * rows) return;
  ulong at = INDEX(best[place / rows]) % columns + place % rows * columns;
  out[place] = ENTRY_AT(at);
}

void put_in_order(local sluice_Entry *tile, uint low, uint high) {
  sluice_Entry a = tile[low], b = tile[high];
  if (BEFORE(b, a)) {
    tile[low] = b;
    tile[high] = a;
  }
}

// The end of a bitonic merge, from a step downwards, in each run of `length` entries that starts at a multiple of `gap`.
void settle(local sluice_Entry *tile, uint pairs, uint length, uint gap, uint step) {
  for (; step > 0; step /= 2) {
    for (uint pair = ME; pair < pairs; pair += GROUP) {
      uint low = 2 * pair - (pair & (step - 1));
      low = (low >> (31 - clz(length))) * gap + (low & (length - 1));
      put_in_order(tile, low, low + step);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// Each group takes `width` entries, in sorted runs of `length`, and gives the first `kept` of them. All three are powers of two.
// It merges runs until they are that long, and from then on drops the later half of each two.
TILED sift(ulong size, uint width, uint length, uint kept, local sluice_Entry *tile, global const sluice_Entry *in,
           global sluice_Entry *out INPUTS) {
  ulong first = (ulong)get_group_id(0) * width;
#pragma unroll 8
  for (uint at = ME; at < width; at += GROUP) tile[at] = first + at < size ? in[first + at] : (sluice_Entry)(ULONG_MAX);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint run = length; run < kept; run *= 2) {
    for (uint pair = ME; pair < width / 2; pair += GROUP) {
      uint low = 2 * pair - (pair & (run - 1));
      put_in_order(tile, low, low ^ (2 * run - 1));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    settle(tile, width / 2, width, width, run / 2);
  }
  for (uint gap = kept, left = width / 2; gap < width; gap *= 2, left /= 2) {
    for (uint at = ME; at < left; at += GROUP) {
      uint place = at & (kept - 1), start = (at >> (31 - clz(kept))) * 2 * gap;
      put_in_order(tile, start + place, start + gap + kept - 1 - place);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    settle(tile, left / 2, kept, 2 * gap, kept / 2);
  }
  for (uint at = ME; at < kept; at += GROUP) out[(ulong)get_group_id(0) * kept + at] = tile[at];
}

// Merges each `fan` sorted runs of `length` entries, and keeps so many. An entry's place is the number of those before it.
TILED merge(ulong size, ulong length, ulong fan, ulong kept, global const sluice_Entry *in, global sluice_Entry *out INPUTS) {
  ulong at = get_global_id(0);
  if (at >= size) return;
  sluice_Entry own = in[at];
  ulong team = at / (length * fan), place = at % length, home = at - place;
  for (ulong run = team * length * fan, end = min(size, run + length * fan); run < end && place < kept; run += length) {
    uint low = 0, high = run == home ? 0 : min(length, end - run);
    while (low < high) {
      uint middle = low + (high - low) / 2;
      sluice_Entry other = in[run + middle];
      if (run < home ? !BEFORE(own, other) : BEFORE(other, own)) low = middle + 1;
      else high = middle;
    }
    place += low;
  }
  if (place < kept) out[team * kept + place] = own;
}
#endif

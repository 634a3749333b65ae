// printf for the host. A buffer starts with the number of words in use and that of the lost calls. Each call adds its own
// number, and a word for each value.

// Returns the place of the call's first value, or 0 if there is no room.
uint sluice_print_start(global void *prints, uint call, uint values) {
  volatile global uint *counts = (volatile global uint *)prints;
  uint used = counts[0];
  for (uint seen; used + values + 1 < WORDS; used = seen) {
    seen = atomic_cmpxchg(counts, used, used + values + 1);
    if (seen == used) {
      ((global ulong *)prints)[1 + used] = call;
      return 2 + used;
    }
  }
  atomic_inc(counts + 1);
  return 0;
}

void sluice_print_value(global void *prints, uint first, uint place, ulong value) {
  if (first) ((global ulong *)prints)[first + place] = value;
}

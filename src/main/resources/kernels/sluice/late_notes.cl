// A work-item's first bad access, until the work-item has ended. The fields are those of sluice_note in bounds.cl.
typedef struct sluice_held_note {
  uint site, name;
  long offset;
  ulong bytes, size;
} sluice_held_note;

// Returns the result of a test, and keeps its note if it is the first to fail.
__attribute__((always_inline)) bool sluice_passes(sluice_held_note *held, bool holds, uint site, uint name, long offset,
                                                  ulong bytes, ulong size) {
  bool first = !holds & (held->site == 0);
  held->site = first ? site : held->site;
  held->name = first ? name : held->name;
  held->offset = first ? offset : held->offset;
  held->bytes = first ? bytes : held->bytes;
  held->size = first ? size : held->size;
  return holds;
}

__attribute__((always_inline)) void sluice_hand_over(const sluice_held_note *held, global void *records, uint slot) {
#if BEHIND_BARRIER
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  if (held->site)
    sluice_note(records, slot, held->site, held->name, held->offset, held->bytes, held->size, get_global_id(0),
                get_global_id(1), get_global_id(2));
}

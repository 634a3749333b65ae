// Debug mode. Memory is watched in cells of a few bytes. A cell of private memory only says whether it is unwritten. One of
// local or global memory also has the stamps of its latest accesses, in a shadow that the host makes for each launch.
#if WATCHES_SHARED
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

// A shadow starts with this head. The places of all names follow, then the stamps, and then a byte for each cell.
typedef struct sluice_shadow_head {
  ulong records[RECORD_WORDS * 3];  // A count, the first race, and the first read of an unwritten cell.
  ulong shift, cells, cells_of_a_group, finds_races;
  ulong group[3];
  ulong names;
} sluice_shadow_head;

// What a work-item knows. An epoch is the time between two barriers that fence one kind of memory.
typedef struct sluice_watch {
  global sluice_shadow_head *shadow;
  ulong x, y, z, group;
  uint slot, item, first, items;
  uint local_epoch, global_epoch;
  uchar unwritten[PRIVATE_CELLS];
} sluice_watch;

// A stamp has 26 bits for the work-item, 14 for the epoch, 12 for the site, and 12 for a hash of a stored value.
#define LAST_EPOCH 0x3FFF
#define ITEM(stamp) ((uint)((stamp) >> 38))
#define EPOCH(stamp) ((uint)((stamp) >> 24) & LAST_EPOCH)
#define HASH(stamp) ((uint)(stamp) & 0xFFF)

// A cell keeps its latest writer, its latest reader, one more reader that is not ordered with that, and its latest atomic.
#define WRITER 0
#define READER 1
#define OTHER_READER 2
#define LATEST_ATOMIC 3

void sluice_start_watch(private sluice_watch *w, uint slot, ulong x, ulong y, ulong z) {
  w->shadow = 0;
  w->slot = slot;
  w->x = x;
  w->y = y;
  w->z = z;
  w->local_epoch = w->global_epoch = 1;
}

void sluice_watch_shared(private sluice_watch *w, global void *shadow) {
  w->shadow = (global sluice_shadow_head *)shadow;
  global ulong *size = w->shadow->group;
  w->group = get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
  w->items = size[0] * size[1] * size[2];
  w->first = w->group * w->items;
  w->item = w->first + get_local_id(0) + size[0] * (get_local_id(1) + size[1] * get_local_id(2));
}

void sluice_pass_barrier(private sluice_watch *w, uint fences) {
  if (fences & CLK_LOCAL_MEM_FENCE && w->local_epoch < LAST_EPOCH) w->local_epoch++;
  if (fences & CLK_GLOBAL_MEM_FENCE && w->global_epoch < LAST_EPOCH) w->global_epoch++;
}

// Returns a number other than 0.
uint sluice_hash(const private void *value, uint bytes) {
  uint hash = 0;
  for (uint i = 0; i < bytes; i++) hash = hash * 257 + ((const private uchar *)value)[i];
  return hash % 4093 + 1;
}

void sluice_clear(private void *value, uint from, uint to) {
  for (uint i = from; i < to; i++) ((private uchar *)value)[i] = 0;
}

void sluice_declare(private sluice_watch *w, uint first, uint cells) {
  for (uint i = 0; i < cells; i++) w->unwritten[first + i] = 1;
}

// Returns the first cell of a private variable, and in the low byte one more than the shift from its bytes to its cells.
uint sluice_private_place(uint name) {
  switch (name) {
    PRIVATE_PLACES
    default: return 0;
  }
}

#if WATCHES_SHARED
bool sluice_in_other_group(const private sluice_watch *w, ulong stamp) { return ITEM(stamp) - w->first >= w->items; }

bool sluice_races(const private sluice_watch *w, ulong stamp, ulong own) {
  return stamp && ITEM(stamp) != w->item &&
         (sluice_in_other_group(w, stamp) || (EPOCH(stamp) == EPOCH(own) && EPOCH(own) != LAST_EPOCH));
}

// Stamps a cell, and returns the stamp of an access that races with this one, or 0.
ulong sluice_stamp(const private sluice_watch *w, volatile global ulong *cell, ulong own, uint mode) {
  uint place = mode & ATOMIC ? LATEST_ATOMIC : mode & WRITES ? WRITER : READER;
  ulong old = cell[place];
  if (old != own && !(place == READER && old >> 24 == own >> 24)) old = atom_xchg(cell + place, own);
  if (sluice_races(w, old, own)) {
    // Stores of the same value give the same result in any order.
    if (place == WRITER && (!HASH(own) || HASH(own) != HASH(old))) return old;
    if (place == READER && !(cell[OTHER_READER] && sluice_in_other_group(w, cell[OTHER_READER])))
      atom_xchg(cell + OTHER_READER, old);
  }
  for (uint other = WRITER; other <= LATEST_ATOMIC; other++) {
    bool both_read = !(mode & WRITES) && (other == READER || other == OTHER_READER);
    ulong stamp = other == place || both_read ? 0 : cell[other];
    if (sluice_races(w, stamp, own)) return stamp;
  }
  return 0;
}

void sluice_touch_shared(private sluice_watch *w, uint name, ulong offset, ulong bytes, ulong unit, uint site, uint mode,
                         const private uchar *value) {
  global sluice_shadow_head *head = w->shadow;
  global ulong *places = (global ulong *)(head + 1);
  ulong place = places[name], shift = head->shift;
  if (!place) return;
  bool is_local = place & 2;
  ulong first = (place >> 2) + (is_local ? w->group * head->cells_of_a_group : 0);
  volatile global ulong *stamps = places + head->names;
  volatile global uchar *unwritten = (volatile global uchar *)(stamps + 4 * head->cells);
  // An access to a part of a cell could seem to race with one to the rest.
  bool is_stamped = head->finds_races && !(mode & UNORDERED) && !((offset | bytes) & ((1 << shift) - 1));
  ulong own = (ulong)w->item << 38 | (ulong)(is_local ? w->local_epoch : w->global_epoch) << 24 |
              (site < 0x1000 ? site : 0) << 12;
  bool is_blank = mode & READS && !(mode & QUIET);
  for (ulong cell = first + (offset >> shift); cell <= first + ((offset + bytes - 1) >> shift); cell++) {
    uint hash = is_stamped && value ? sluice_hash(value + (((cell - first) << shift) - offset), 1 << shift) : 0;
    ulong other = is_stamped ? sluice_stamp(w, stamps + 4 * cell, own | hash, mode) : 0;
    if (other) sluice_note(head, 1, site, name | RACE, offset / unit, other >> 12, 1, w->x, w->y, w->z);
    if (!unwritten[cell]) is_blank = false;
    else if (mode & WRITES) unwritten[cell] = 0;
  }
  if (is_blank) sluice_note(head, 2, site, name | UNWRITTEN, offset / unit, 0, 1, w->x, w->y, w->z);
}
#endif

// Watches an access that has passed its tests, unless it lies before the object of its name. A message counts its offset in
// units. The value is that of a store, or null.
void sluice_touch(private sluice_watch *w, uint name, ulong offset, ulong bytes, ulong unit, uint site, uint mode,
                  const private void *value) {
  name &= (1 << NAME_BITS) - 1;
  uint place = sluice_private_place(name);
  if (!bytes || (long)offset < 0) return;
#if WATCHES_SHARED
  if (!place && w->shadow) sluice_touch_shared(w, name, offset, bytes, unit, site, mode, (const private uchar *)value);
#endif
  if (!place) return;
  uint shift = (place & 0xFF) - 1;
  bool is_blank = mode & READS && !(mode & QUIET);
  for (uint cell = offset >> shift; cell <= (offset + bytes - 1) >> shift; cell++) {
    is_blank &= w->unwritten[(place >> 8) + cell];
    if (mode & WRITES) w->unwritten[(place >> 8) + cell] = 0;
  }
  if (is_blank) sluice_note(w->slot, site, name | UNWRITTEN, offset / unit, 0, 1, w->x, w->y, w->z);
}

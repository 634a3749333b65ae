// Checked mode. Each launch has a record, which keeps its first bad access until the host has read it. The site of the
// record 0 counts the others that have been filled.
typedef struct sluice_bad_access {
  uint site, name;  // Sites count from 1, so 0 says that all is well. The high bits of a name say what was found.
  long index;
  ulong elements, x, y, z;
} sluice_bad_access;

// This bit of a slot says that the launch can reach global memory outside its arguments.
#define REACHES_FURTHER 0x80000000u

// This one says that the lists of buffers and objects lack those of a caller or a parent.
#define LACKS_OUTER 0x40000000u

// And this one that an argument is a slice of a buffer into which a stored pointer may lead.
#define AROUND_A_SLICE 0x20000000u
#define NUMBER_OF(slot) (slot & ~(REACHES_FURTHER | LACKS_OUTER | AROUND_A_SLICE))

// The size that a neighbour may have if it is in no list.
#define ANY_BYTES (1UL << 61)

// A pointer to the start of an object may also be the end of a neighbour. Then the bits of its name from this one on hold one
// more than the logarithm of that neighbour's size, rounded up.
#define NEIGHBOUR 26

// A kernel's list of these ends with an entry that has no name, and which lets every access pass.
typedef struct sluice_buffer {
  const volatile global void *start;
  ulong bytes;
  uint name;
} sluice_buffer;

// The attributes keep this out of the way of a loop whose accesses are good.
__attribute__((cold, noinline)) void sluice_note(global void *records, uint slot, uint site, uint name, long offset,
                                                 ulong bytes, ulong size, ulong x, ulong y, ulong z) {
  global sluice_bad_access *record = (global sluice_bad_access *)records + NUMBER_OF(slot);
  if (atomic_cmpxchg(&record->site, 0, site) == 0) {
    record->name = name & ((1 << NEIGHBOUR) - 1);
    record->index = offset / (long)size;
    record->elements = bytes / size;
    record->x = x;
    record->y = y;
    record->z = z;
    atomic_inc(&((global sluice_bad_access *)records)->site);
  }
}

bool sluice_has_failed(global void *records, uint slot) {
  return ((volatile global sluice_bad_access *)records)[NUMBER_OF(slot)].site != 0;
}

bool sluice_below(ulong index, ulong length) { return index < length; }

bool sluice_aligned(ulong address, ulong alignment) { return !(address & (alignment - 1)); }

bool sluice_fits(ulong offset, ulong size, ulong bytes, uint name) {
  return size == 0 || (offset <= bytes && size <= bytes - offset) ||
         (name >> NEIGHBOUR && -offset <= 1UL << ((name >> NEIGHBOUR) - 1) && size <= -offset);
}

// A kernel that is called with a pointer into the middle of an object gets both the offset and the size in one number, whose
// top bit says so. Where the two do not fit, all of its bits are set, and the pointer is not checked.
ulong sluice_packed(ulong offset, ulong bytes) {
  return (offset ? (offset | bytes) >> 31 : bytes >> 63) ? ULONG_MAX : offset ? 1UL << 63 | offset << 32 | bytes : bytes;
}

ulong sluice_bytes_before(ulong address, ulong packed) {
  return packed == ULONG_MAX ? address : packed >> 63 ? packed << 1 >> 33 : 0;
}

ulong sluice_bytes_in_all(ulong packed) { return packed != ULONG_MAX && packed >> 63 ? (uint)packed : packed; }

uint sluice_neighbour(ulong bytes) { return bytes ? (uint)(65 - clz(bytes - 1)) << NEIGHBOUR : 0; }

// Returns the largest buffer that a pointer lies in, or else the nearest, or else the list's last entry. Slices that overlap
// at the pointer count as one. If the list lacks some buffers, one of those may be the nearest, or a neighbour.
sluice_buffer sluice_buffer_of(const volatile global void *pointer, const sluice_buffer *list, uint slot) {
  const sluice_buffer *best = 0;
  bool lacks = slot & (REACHES_FURTHER | LACKS_OUTER);
  ulong least = lacks ? 1 : ULONG_MAX, before = 0, below = 0, above = 0;
  for (; list->name; list++) {
    if (slot & AROUND_A_SLICE) continue;
    long offset = (ulong)pointer - (ulong)list->start;
    ulong distance = offset < 0 ? 1 - offset : (ulong)offset < list->bytes ? 0 : offset - list->bytes + 1;
    if ((ulong)offset == list->bytes) before = max(before, list->bytes);
    if (distance == 0) below = max(below, (ulong)offset), above = max(above, list->bytes - offset);
    if (distance < least || (distance == least && best && list->bytes > best->bytes)) {
      best = list;
      least = distance;
    }
  }
  sluice_buffer found = *(best ? best : list);
  if (below) below = max(below, before);
  if (above) found.start = (const volatile global char *)pointer - below, found.bytes = below + above;
  if (best && found.start == pointer) found.name |= sluice_neighbour(lacks ? ANY_BYTES : before);
  return found;
}

// The number that ObjectList gives to global memory.
#define GLOBAL 1

// A routine's list of these has the variables whose addresses it takes. The last entry has no name, and leads to its caller's list.
typedef struct sluice_object {
  ulong start, bytes;
  uint name, space;
  const struct sluice_object *outer;
} sluice_object;

// Returns the variable that an address lies in, or else the one whose end it stands at, or else an extent that lets every
// access pass. A variable whose scope has ended may overlap a living one, so the two count as one.
sluice_object sluice_object_of(ulong address, uint space, const sluice_object *list, uint slot) {
  sluice_object found = {0, 0, 0, 0, 0}, ending = {0, ULONG_MAX, 0, 0, 0};
  bool lacks = slot & LACKS_OUTER || (slot & REACHES_FURTHER && space == GLOBAL);
  ulong before = lacks ? ANY_BYTES : 0;
  for (; list; list = list->name ? list + 1 : list->outer) {
    if (list->space != space || list->bytes == 0 || (slot & AROUND_A_SLICE && space == GLOBAL)) continue;
    if (!lacks && address - list->start == list->bytes) ending = *list, before = max(before, list->bytes);
    if (address - list->start >= list->bytes) continue;
    ulong end = max(found.start + found.bytes, list->start + list->bytes);
    found.start = found.name ? min(found.start, list->start) : list->start;
    found.bytes = end - found.start;
    found.name = list->name;
  }
  if (found.name && found.start == address) found.name |= sluice_neighbour(before);
  return found.name ? found : ending;
}

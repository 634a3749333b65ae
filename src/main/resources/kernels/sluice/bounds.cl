// Checked mode. Each kernel has a record, which keeps its first bad access until the host has read it.
typedef struct sluice_bad_access {
  uint site, name;  // Sites count from 1, so 0 says that all is well.
  long index;
  ulong elements, x, y, z;
} sluice_bad_access;

// A kernel's list of these ends with an entry whose start is null, and which lets every access pass.
typedef struct sluice_buffer {
  const volatile global void *start;
  ulong bytes;
  uint name;
} sluice_buffer;

void sluice_note(global void *records, uint number, uint site, uint name, long offset, ulong bytes, ulong size, ulong x,
                 ulong y, ulong z) {
  global sluice_bad_access *record = (global sluice_bad_access *)records + number;
  if (atomic_cmpxchg(&record->site, 0, site) == 0) {
    record->name = name;
    record->index = offset / (long)size;
    record->elements = bytes / size;
    record->x = x;
    record->y = y;
    record->z = z;
  }
}

bool sluice_fits(ulong offset, ulong size, ulong bytes) { return offset <= bytes && size <= bytes - offset; }

// Returns the buffer that a pointer lies in, or else the one whose end it stands at, or else the list's last entry.
const sluice_buffer *sluice_buffer_of(const volatile global void *pointer, const sluice_buffer *list) {
  const sluice_buffer *ending = 0, *best = 0;
  for (; list->start; list++) {
    ulong offset = (ulong)pointer - (ulong)list->start;
    if (offset < list->bytes && (!best || list->bytes > best->bytes)) best = list;
    if (offset == list->bytes) ending = list;
  }
  return best ? best : ending ? ending : list;
}

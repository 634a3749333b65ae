// An OpenCL 2.0 pipe: this header, and then a ring of packets.
// Kernels that share a pipe never overlap, so a kernel moves one end while the other stands still,
// and a reservation needs no commit.

// A claim is added first and taken back if it does not fit. Only one that fits moves the end, so no gap opens.
// Each counter has 256 bytes to itself, so that a GPU works on them at the same time.
typedef struct {
  uint capacity, mask, gap0[62], head, gap1[63], tail, gap2[63], claimed_head, gap3[63], claimed_tail, gap4[63];
} sluice_pipe;

// The top bit says that it is valid; then come the count and the first packet's number.
typedef ulong sluice_reserve_id_t;

sluice_reserve_id_t sluice_reserve(volatile global uint *claimed, volatile global uint *end, uint limit, uint count) {
  if ((int)(limit - atomic_add(claimed, count)) < (int)count) {
    atomic_sub(claimed, count);
    return 0;
  }
  return 1UL << 63 | (ulong)count << 32 | atomic_add(end, count);
}

sluice_reserve_id_t sluice_reserve_write_pipe(global sluice_pipe *p, uint count) {
  return count > p->capacity ? 0 : sluice_reserve(&p->claimed_tail, &p->tail, p->head + p->capacity, count);
}

sluice_reserve_id_t sluice_reserve_read_pipe(global sluice_pipe *p, uint count) {
  return count > p->capacity ? 0 : sluice_reserve(&p->claimed_head, &p->head, p->tail, count);
}

bool sluice_leads_group(void) { return (get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0; }

bool sluice_is_reserved(sluice_reserve_id_t id, uint index) { return index < ((uint)(id >> 32) & 0x7FFFFFFF); }

global char *sluice_packet(global sluice_pipe *p, sluice_reserve_id_t id, uint index, ulong bytes) {
  return (global char *)(p + 1) + (((uint)id + index) & p->mask) * bytes;
}

uint sluice_packets_to_read(global sluice_pipe *p) { return p->tail - atomic_or(&p->head, 0); }

uint sluice_packets_written(global sluice_pipe *p) { return atomic_or(&p->tail, 0) - p->head; }

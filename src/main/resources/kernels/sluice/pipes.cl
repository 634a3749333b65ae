// An OpenCL 2.0 pipe: this header, and then a ring of packets.
// Kernels that share a pipe never overlap, so a kernel moves one end while the other stands still.

// A claim is added first and taken back if it does not fit. Only one that fits moves the end, so no gap opens.
// Each counter has 256 bytes to itself, so that a GPU works on them at the same time.
typedef struct {
  uint capacity, mask, counted[2], gap0[60], head, gap1[63], tail, gap2[63];
  uint claimed_head, held_head[2], gap3[61], claimed_tail, held_tail[2], gap4[61];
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

// A kernel that retries may end its turn before a commit, so it holds its end of the pipe meanwhile. `held` counts the
// commits to come, and then says where that end was before the first of their reservations. The other end goes no further.
void sluice_commit(volatile global uint *held, sluice_reserve_id_t id) {
  if (id) atomic_dec(held);
}

uint sluice_committed(const global uint *held, uint end) { return held[0] ? held[1] : end; }

sluice_reserve_id_t sluice_reserve_write_pipe(global sluice_pipe *p, uint count) {
  uint limit = sluice_committed(p->held_head, p->head) + p->capacity;
  return count > p->capacity ? 0 : sluice_reserve(&p->claimed_tail, &p->tail, limit, count);
}

sluice_reserve_id_t sluice_reserve_read_pipe(global sluice_pipe *p, uint count) {
  uint limit = sluice_committed(p->held_tail, p->tail);
  return count > p->capacity ? 0 : sluice_reserve(&p->claimed_head, &p->head, limit, count);
}

bool sluice_leads_group(void) { return (get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0; }

sluice_reserve_id_t sluice_reserve_held(global sluice_pipe *p, uint count, bool writes, uint commits) {
  volatile global uint *held = writes ? p->held_tail : p->held_head;
  if (commits) {
    uint before = atomic_or(writes ? &p->tail : &p->head, 0);
    if (atomic_add(held, commits) == 0) atomic_xchg(held + 1, before);
  }
  sluice_reserve_id_t id = writes ? sluice_reserve_write_pipe(p, count) : sluice_reserve_read_pipe(p, count);
  if (commits && !id) atomic_sub(held, commits);
  return id;
}

sluice_reserve_id_t sluice_reserve_for_group(global sluice_pipe *p, uint count, bool writes, uint commits) {
  uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  return sluice_leads_group() ? sluice_reserve_held(p, count, writes, commits * items) : 0;
}

bool sluice_is_reserved(sluice_reserve_id_t id, uint index) { return index < ((uint)(id >> 32) & 0x7FFFFFFF); }

global char *sluice_packet(global sluice_pipe *p, sluice_reserve_id_t id, uint index, ulong bytes) {
  return (global char *)(p + 1) + (((uint)id + index) & p->mask) * bytes;
}

uint sluice_packets_to_read(global sluice_pipe *p) {
  return sluice_committed(p->held_tail, p->tail) - atomic_or(&p->head, 0);
}

uint sluice_packets_written(global sluice_pipe *p) {
  return atomic_or(&p->tail, 0) - sluice_committed(p->held_head, p->head);
}

// Each end remembers the count that a loop last asked for.
int sluice_is_count_unchanged(global sluice_pipe *p, uint end, uint count) {
  return atomic_xchg(p->counted + end, count) == count;
}

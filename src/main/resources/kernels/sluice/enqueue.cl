// Device enqueue: a kernel appends a record for each child, and the host launches the children in batches.
typedef uint sluice_queue_t;
typedef uint sluice_clk_event_t;
typedef struct {
  uint dimensions, offset[3], global_size[3], local_size[3];
} sluice_ndrange_t;

// The queue starts with this header. The shards' records follow, `capacity` words for each, and the host empties
// them after each batch. Work-groups start at different shards, so that cores do not fight over one counter.
#define SHARDS 8
typedef struct {
  uint capacity, unused, events, failures, gap[28];
  // Once `claimed` has passed the capacity, `valid` says where the records end.
  struct {
    uint claimed, valid, gap[30];
  } shards[SHARDS];
} sluice_queue;

// After a record come the events that it waits for, and then its payload: local sizes and captures.
// `block` is negative for a marker and for setting a user event (with the status as dimensions).
typedef struct {
  uint words, block, parent, event, waits;
  sluice_ndrange_t range;
} sluice_record;

// What a running kernel needs in order to enqueue.
typedef struct {
  global sluice_queue *queue;
  uint task, shard;
  ulong bases[BASES];
} sluice_context;

// Whole groups of one child that have one shape. The host lays the pieces of a batch end to end.
typedef struct {
  uint first_item, task, payload, dimensions;
  uint offset[3], global_size[3], enqueued_size[3], local_size[3], first_group[3], groups[3];
} sluice_piece;

sluice_ndrange_t sluice_ndrange(uint dimensions, const size_t *offset, const size_t *global_size,
                                const size_t *local_size) {
  sluice_ndrange_t range;
  range.dimensions = dimensions;
  for (uint d = 0; d < 3; d++) {
    // The host refuses the largest value, so nothing is cut off silently.
    range.offset[d] = d < dimensions && offset ? convert_uint_sat((ulong)offset[d]) : 0;
    range.global_size[d] = d < dimensions ? convert_uint_sat((ulong)global_size[d]) : 1;
    range.local_size[d] = !local_size ? 0 : d < dimensions ? convert_uint_sat((ulong)local_size[d]) : 1;
  }
  return range;
}

sluice_ndrange_t sluice_ndrange_1D(size_t offset, size_t global_size, size_t local_size) {
  return sluice_ndrange(1, &offset, &global_size, &local_size);
}

// The size of a child's groups. If the range names none, they take as much of it as fits into `room`.
uint sluice_group_items(sluice_ndrange_t range, uint room) {
  uint items = 1;
  for (int d = 0; d < 3; d++) {
    items *= range.local_size[0] ? range.local_size[d] : clamp(range.global_size[d], 1u, room / items);
  }
  return items;
}

sluice_clk_event_t sluice_new_event(const sluice_context *context) { return atomic_inc(&context->queue->events) + 1; }

int sluice_append(const sluice_context *context, int block, sluice_ndrange_t range, uint event, uint waits,
                  const sluice_clk_event_t *list, const uchar *payload, uint bytes) {
  global sluice_queue *queue = context->queue;
  uint words = sizeof(sluice_record) / 4 + waits + (bytes + 3) / 4;
  uint shard = context->shard, at = 0;
  for (int tried = 0;; tried++, shard = (shard + 1) % SHARDS) {
    if (tried == SHARDS) {
      atomic_or(&queue->failures, QUEUE_FULL);
      return -161;  // CLK_DEVICE_QUEUE_FULL
    }
    at = atomic_add(&queue->shards[shard].claimed, words);
    if (at > queue->capacity) continue;
    if (words <= queue->capacity - at) break;
    queue->shards[shard].valid = at;
  }
  global sluice_record *record = (global sluice_record *)((global uint *)(queue + 1) + shard * queue->capacity + at);
  record->words = words;
  record->block = block;
  record->parent = context->task;
  record->event = event;
  record->waits = waits;
  record->range = range;
  global uint *rest = (global uint *)(record + 1);
  for (uint i = 0; i < waits; i++) rest[i] = list[i];
  for (uint i = 0; i < bytes; i++) ((global uchar *)(rest + waits))[i] = payload[i];
  return 0;
}

int sluice_enqueue(const sluice_context *context, int block, sluice_ndrange_t range, uint waits,
                   const sluice_clk_event_t *list, sluice_clk_event_t *event, const uchar *payload, uint bytes) {
  if ((waits == 0) != !list) return -57;  // CLK_INVALID_EVENT_WAIT_LIST
  uint id = event ? sluice_new_event(context) : 0;
  int status = sluice_append(context, block, range, id, waits, list, payload, bytes);
  // The event may be one of those in the list.
  if (event) *event = id;
  return status;
}

void sluice_set_user_event_status(const sluice_context *context, sluice_clk_event_t event, int status) {
  sluice_ndrange_t range = sluice_ndrange_1D(0, 0, 0);
  range.dimensions = status;
  sluice_append(context, SET_EVENT, range, event, 0, 0, 0, 0);
}

uint sluice_take_digit(uint *number, uint base) {
  // Most dimensions have size 1, and division is slow.
  if (base == 1) return 0;
  uint digit = *number % base;
  *number /= base;
  return digit;
}

// Finds the piece of this work-item and its place there, and copies the child's payload.
uint sluice_enter_child(global const uint *batch, uint first_piece, uint pieces, sluice_item *place, uchar *payload,
                        uint bytes) {
  global const sluice_piece *piece = (global const sluice_piece *)batch + first_piece;
  uint item = get_global_id(0);
  while (pieces > 1) {
    uint lower = pieces / 2;
    if (piece[lower].first_item <= item) piece += lower;
    pieces -= lower;
  }
  item -= piece->first_item;
  place->dimensions = piece->dimensions;
  for (int d = 0; d < 3; d++) {
    place->offset[d] = piece->offset[d];
    place->global_size[d] = piece->global_size[d];
    place->enqueued_size[d] = piece->enqueued_size[d];
    place->local_size[d] = piece->local_size[d];
    place->local_id[d] = sluice_take_digit(&item, piece->local_size[d]);
  }
  for (int d = 0; d < 3; d++) place->group[d] = piece->first_group[d] + sluice_take_digit(&item, piece->groups[d]);
  for (uint i = 0; i < bytes; i++) payload[i] = ((global const uchar *)(batch + piece->payload))[i];
  return piece->task;
}

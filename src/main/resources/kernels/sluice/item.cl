// A work-item's place in a range that the driver knows nothing of.
typedef struct {
  ulong dimensions, global_size[3], offset[3], enqueued_size[3], local_size[3], group[3], local_id[3];
} sluice_item;

uint sluice_get_work_dim(const sluice_item *at) { return at->dimensions; }
size_t sluice_get_global_size(const sluice_item *at, uint d) { return d < 3 ? at->global_size[d] : 1; }
size_t sluice_get_global_offset(const sluice_item *at, uint d) { return d < 3 ? at->offset[d] : 0; }
size_t sluice_get_local_size(const sluice_item *at, uint d) { return d < 3 ? at->local_size[d] : 1; }
size_t sluice_get_enqueued_local_size(const sluice_item *at, uint d) { return d < 3 ? at->enqueued_size[d] : 1; }
size_t sluice_get_group_id(const sluice_item *at, uint d) { return d < 3 ? at->group[d] : 0; }
size_t sluice_get_local_id(const sluice_item *at, uint d) { return d < 3 ? at->local_id[d] : 0; }

size_t sluice_get_num_groups(const sluice_item *at, uint d) {
  return d < 3 ? (at->global_size[d] + at->enqueued_size[d] - 1) / at->enqueued_size[d] : 1;
}

size_t sluice_get_global_id(const sluice_item *at, uint d) {
  return d < 3 ? at->offset[d] + at->group[d] * at->enqueued_size[d] + at->local_id[d] : 0;
}

size_t sluice_get_local_linear_id(const sluice_item *at) {
  return (at->local_id[2] * at->local_size[1] + at->local_id[1]) * at->local_size[0] + at->local_id[0];
}

size_t sluice_get_global_linear_id(const sluice_item *at) {
  size_t id = 0;
  for (int d = 2; d >= 0; d--) id = id * at->global_size[d] + sluice_get_global_id(at, d) - at->offset[d];
  return id;
}

// The work-item functions of a kernel whose launch covers a part of its range, or more than all of it.
// `whole` holds the range's three sizes, and then its three offsets.

size_t sluice_whole_get_global_size(ulong8 whole, uint d) {
  return d == 0 ? whole.s0 : d == 1 ? whole.s1 : d == 2 ? whole.s2 : 1;
}

size_t sluice_whole_get_global_offset(ulong8 whole, uint d) {
  return d == 0 ? whole.s3 : d == 1 ? whole.s4 : d == 2 ? whole.s5 : 0;
}

size_t sluice_whole_position(ulong8 whole, uint d) {
  return get_global_id(d) - sluice_whole_get_global_offset(whole, d);
}

size_t sluice_whole_get_num_groups(ulong8 whole, uint d) {
  return sluice_whole_get_global_size(whole, d) / get_local_size(d);
}

size_t sluice_whole_get_group_id(ulong8 whole, uint d) {
  return sluice_whole_position(whole, d) / get_local_size(d);
}

size_t sluice_whole_get_global_linear_id(ulong8 whole) {
  return (sluice_whole_position(whole, 2) * whole.s1 + sluice_whole_position(whole, 1)) * whole.s0 + sluice_whole_position(whole, 0);
}

int sluice_whole_excludes(ulong8 whole) {
  return (sluice_whole_position(whole, 0) >= whole.s0) | (sluice_whole_position(whole, 1) >= whole.s1);
}

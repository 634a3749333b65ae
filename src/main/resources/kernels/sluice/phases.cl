// Runs one phase of a kernel that the host resumes. The kernel's own body takes the place of sluice_dispatch.

// Returns the reason for which work-items of this group go on now, or SLUICE_ENDED if none can. None goes on while one
// waits for a pipe. Those that wait for their sub-group (SLUICE_ITERATION) come before those at a barrier of the group.
uint sluice_group_goes_on(uint state, bool first, volatile local uint *votes) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (first) *votes = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_or(votes, 1 << (state & 15));
  barrier(CLK_LOCAL_MEM_FENCE);
  uint waiting = *votes;
  return waiting & 1 << SLUICE_RETRY       ? SLUICE_ENDED
         : waiting & 1 << SLUICE_ITERATION ? SLUICE_ITERATION
         : waiting & 1 << SLUICE_BARRIER   ? SLUICE_BARRIER
                                           : SLUICE_ENDED;
}

// Resumes the work-items that stopped for the reason `wake`, and sets seen[row + site] where any stops now.
kernel void sluice_phase(global uint *sluice_states, global char *sluice_frames, ulong sluice_frame_stride,
                         global char *sluice_groups, ulong sluice_group_stride, global uint *sluice_seen,
                         uint sluice_row, uint sluice_wake) {
  size_t group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
  size_t within = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
  size_t item = group * get_local_size(0) * get_local_size(1) * get_local_size(2) + within;
  uint state = sluice_wake == SLUICE_START ? SLUICE_START : sluice_states[item];
  uint wake = sluice_wake;
#if HAS_BARRIERS
  local uint votes[1];
  do {
#endif
    if ((state & 15) == wake) {
      state = sluice_dispatch(state >> 4, sluice_frames + item * sluice_frame_stride,
                              sluice_groups + group * sluice_group_stride);
    }
#if HAS_BARRIERS
    wake = sluice_group_goes_on(state, within == 0, votes);
  } while (wake != SLUICE_ENDED);
#endif
  sluice_states[item] = state;
  global uint *flag = sluice_seen + sluice_row + (state >> 4);
  // All work-items store the same value. Looking first keeps cores from fighting over the cache line.
  if ((state & 15) == SLUICE_RETRY || ((state & 15) == SLUICE_GRID_BARRIER && (!LOOKS_FIRST || !*flag))) *flag = 1;
}

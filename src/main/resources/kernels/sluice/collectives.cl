// Work-group functions for the type T, for any group size. scratch has a ulong for each work-item, and 32 more.
// No barrier stands in a loop, which PoCL compiles badly.
// Each ends with a barrier: PoCL 7 may otherwise run the code after a conditional call twice.
#define ME ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))

#ifndef COMBINE
T NAME(T value, size_t from, local ulong *scratch) {
  if (ME == from) *(local T *)scratch = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = *(local T *)scratch;
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}
#else
// Up to 32 work-items each scan a run of values; then everyone adds the totals of the runs before its own.
// `upto` is 0 for an exclusive scan, 1 for an inclusive one, and 2 for a reduction.
T NAME(T value, int upto, local ulong *scratch) {
  local T *totals = (local T *)scratch;
  local T *values = totals + 32;
  uint me = ME, size = get_local_size(0) * get_local_size(1) * get_local_size(2), run = (size + 31) / 32;
  values[me] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me * run < size) {
    T total = values[me * run];
    for (uint i = me * run + 1; i < min(me * run + run, size); i++) values[i] = total = COMBINE(total, values[i]);
    totals[me] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint count = upto == 2 ? size : me + upto;
  // The identity takes no part where there are values, since 0 + -0.0 is 0.
  T result = count >= run ? totals[0] : count ? values[count - 1] : IDENTITY;
  for (uint i = 1; i < count / run; i++) result = COMBINE(result, totals[i]);
  if (count > run && count % run) result = COMBINE(result, values[count - 1]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}
#endif

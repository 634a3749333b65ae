// A loop with no barrier runs once more in each round of a loop with barriers.
// run: --buffer y=uint[32] --launch 'k(y, 2, 2, 2)@32/16' --print y
// out: y = 6560 7958 8134 9147 9522 9039 7908 8577 6678 5427 5256 5157 4410 5163 5382 6249 6561 7959 8135 9148 9524 9041 7909 8578 6680 5429 5257 5158 4412 5165 5384 6250
// The values come from Intel's CPU runtime.
// needs: SOUND_COMPILER
uint exchanged(local uint *tile, global uint *y, uint *kept, uint v, int a0, int a1, int a2) {
  int me = get_local_id(0), n = get_local_size(0);
  tile[me] = v; barrier(CLK_LOCAL_MEM_FENCE);
  kept[v & 1] += 80;
  v += 2 * tile[(me + 3) % n]; barrier(CLK_LOCAL_MEM_FENCE);
  if (me == 2) *y += 70;
  return v;
}
kernel void k(global uint *all, int a0, int a1, int a2) {
  local uint tile[64];
  int me = get_local_id(0), n = get_local_size(0);
  global uint *y = all + get_global_id(0);
  uint v = me + 1, kept[2] = {0};
  v = exchanged(tile, y, kept, v, a0, a1, a2);
  { int i1 = -1; while (++i1 < 2) {
    kept[v & 1] += 60;
    tile[me] = v; barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < i1; k++) { if (me == k) *y += 20; v += k; }
    if (0 < i1) { if (me != 0) *y += 60; }
    v += 2 * tile[(me + 3) % n]; barrier(CLK_LOCAL_MEM_FENCE);
    tile[me] = v; barrier(CLK_LOCAL_MEM_FENCE);
    v += 2 * tile[(me + 1) % n]; barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 1) { if (i1 + 1 < 2) *y += 70; } else { if (i1 + 1 < 2) kept[v & 1]++; v++; }
  } }
  if (v & 2) *y += (int)get_group_id(0); v = v * 3 + (int)get_group_id(0);
  if (me == 3) *y += 30;
  *y += v + kept[0] * 5 + kept[1];
}

// The optimiser moves a branch's test before the barrier, so that nothing stands between the two.
// run: --buffer y=uint[4] --launch 'k(y, 3, 3, 0)@4/2' --print y
// out: y = 826 485 826 485
// The values come from Intel's CPU runtime.
// needs: SOUND_COMPILER
kernel void k(global uint *all, int a0, int a1, int a2) {
  local uint tile[64];
  int me = get_local_id(0), n = get_local_size(0);
  global uint *y = all + get_global_id(0);
  uint v = me + 1, kept[2] = {0};
  tile[me] = v; barrier(CLK_LOCAL_MEM_FENCE);
  v += 2 * tile[(me + 3) % n]; barrier(CLK_LOCAL_MEM_FENCE);
  tile[me] = v; barrier(CLK_LOCAL_MEM_FENCE);
  v += 2 * tile[(me + 3) % n]; barrier(CLK_LOCAL_MEM_FENCE);
  for (int i0 = 0; i0 < a1; i0++) {
    for (int k = 0; k < 1; k++) { if (me == k) *y += 10; v += k; }
    if (me == 0) { if (0 < 1) *y += 90; } else { if (0 < 1) kept[v & 1]++; v++; }
    tile[me] = v; barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < i0; k++) { if (me == k) *y += 50; v += k; }
    if (0 < i0) { if (me != 1) *y += 20; }
    v += 2 * tile[(me + 1) % n]; barrier(CLK_LOCAL_MEM_FENCE);
    if (i0 + 1 < a1) { if (me != 0) *y += 20; }
  }
  *y += v + kept[0] * 5 + kept[1];
}

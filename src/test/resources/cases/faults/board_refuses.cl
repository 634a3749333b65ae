// Sluice runs all of this, and Intel's compiler for FPGAs does not take it.
// check:
// run: --board
// says: _altera
// says: num_simd_work_items
// says: is no constant
channel int lanes[4], wide;  // <- here
global int total;  // <- here
kernel void spread(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(lanes[i % 4], i);  // <- here
}
kernel void gather(global int *y) {
  int lane = get_global_id(0);
  y[lane] = read_channel_intel(lanes[lane]);  // <- here
  y[lane] += work_group_reduce_add(1);  // <- here
}
__attribute__((autorun))
kernel void source(void) {  // <- here
  local int kept[2];
  {
    local int inner[2];  // <- here
    write_channel_altera(wide, inner[0] = kept[0] = 1);  // <- here
  }
}
__attribute__((num_simd_work_items(4), reqd_work_group_size(4, 1, 1)))
kernel void sink(global int *y) {  // <- here
  y[get_global_id(0)] = read_channel_intel(wide);
  assert(y[0]);  // <- here
}

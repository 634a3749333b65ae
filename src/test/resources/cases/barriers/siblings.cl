// Kernels that PoCL gets wrong by itself, and declarations that must survive Sluice's rewrite.
// run: --buffer a=int[4] --buffer b=int[4] --buffer c=int[8] --buffer d=int[4] --buffer e=int[4]
// run: --launch 'reloaded(a)@4/4' --launch 'foretold(b, 0)@4/4' --launch 'plain(c, 3)@8/8'
// run: --launch 'declared(d, 2)@4/4' --launch 'again(e, 3)@4/4' --print a --print b --print c --print d --print e
// out: a = 21 30 23 16
// out: b = 2 3 4 4
// out: c = 40 37 42 57 14 11 16 13
// out: d = 126 187 104 129
// out: e = 0 84 41 16
// The values come from Intel's CPU runtime.
// Intel's FPGA emulator miscompiles the kernel without barriers, and Sluice has no cure for that.
// needs: FAULTY_BARRIERS
#define MEET barrier(CLK_LOCAL_MEM_FENCE)

// A value that was loaded before a barrier is used after the tile has changed.
kernel void reloaded(global int *y) {
  local int tile[4];
  int me = get_local_id(0), n = get_local_size(0), v = me + 1;
  tile[me] = v; MEET;
  v += 2 * tile[(me + 1) % n]; MEET;
  tile[me] = v; MEET;
  v += 2 * tile[(me + 1) % n]; MEET;
  y[me] = v;
}

// The arms of a branch repeat the test of the loop after it.
kernel void foretold(global int *y, int rounds) {
  local int tile[4];
  int me = get_local_id(0), v = me + 1, kept[2] = {0};
  if (me == 3) { if (rounds > 0) y[me] += 50; } else { if (rounds > 0) kept[v & 1]++; v++; }
  for (int i = 0; i < rounds; i++) { tile[me] = v; MEET; v += tile[me ^ 1]; MEET; }
  y[me] += v + kept[0] * 5 + kept[1];
}

// This one has no barrier, but PoCL 7.1 puts some into its loop.
kernel void plain(global int *y, int rounds) {
  int me = get_local_id(0), v = me + 1, kept[2] = {0};
  for (int k = 0; k < rounds; k++) { if (me == k) y[me] += 30; v += k; }
  if (me == 3) { if (rounds > 0) y[me] += 50; } else { if (rounds > 0) kept[v & 1]++; v++; }
  y[me] += v + kept[0] * 5 + kept[1];
}

typedef struct { const int gain; int2 v; } Fixed;
int swapped(local int *tile, const int v, int *calls) {
  tile[get_local_id(0)] = v; MEET;
  const int other = tile[get_local_id(0) ^ 1]; MEET;
  if (++*calls == 2) return other + 100;
  return other;
}

kernel void declared(global int *y, int rounds) {
  local int tile[4];
  constant int steps[2] = {3, 5};
  const sampler_t unused = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  const int me = get_local_id(0), length = 2;
  int calls = 0, *counter = &calls;
  for (int i = 0, sum = me; i < rounds; i++) {
    if (i == 7) continue;
    const Fixed fixed = {me + 2, (int2)(i, me)};
    int own[length] = {me, steps[i]};
    event_t copied = 0;
    copied = async_work_group_copy(tile, y, 4, copied);
    wait_group_events(1, &copied);
    sum += tile[3 - me];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    switch (i) {
      case length - 1: sum += rounds > 1 && swapped(tile, sum, counter) > 100;
      default: sum += swapped(tile, sum, counter);
    }
    y[me] = sum * fixed.gain + fixed.v.x + own[0] + own[1];
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// A goto closes the loop.
kernel void again(global int *y, int rounds) {
  local int tile[4];
  int me = get_local_id(0), v = me + 1;
top:
  if (me == 1) y[me] += 20;
  tile[me] = v; MEET;
  v += tile[(me + 1) & 3]; MEET;
  if (me == 2) y[me] += 7;
  if (--rounds > 0) goto top;
  if (me == 0) return;
  y[me] += v;
}

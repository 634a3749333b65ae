// While its frame moves, a stage keeps a stored pointer, a local parameter that now points elsewhere, and an aligned pointer.
// run: --buffer x=int[1] --buffer nodes=ulong[1] --buffer y=int[2] --launch 'link_up(x, nodes)' --launch 'add(nodes, local[16])' --launch 'feed(4) | take(y, 4)' --launch 'feed(400000)' --launch 'take(y, 400000)' --launch 'feed(4000000)' --launch 'take(y, 4000000)' --launch 'feed(16000000)' --launch 'take(y, 16000000)' --print y
// out: y = 1110 2210
// needs: SPEED
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
typedef struct { global int *value; } Node;
kernel void link_up(global int *x, global ulong *nodes) {
  x[0] = 10;
  ((global Node *)nodes)->value = x;
}
kernel void add(global ulong *nodes, local int *tile) {
  local int own[1];
  int room[8];
  global int *stored = ((global Node *)nodes)->value;
  int *aligned = (int *)(((uintptr_t)room + 15) & ~(uintptr_t)15);
  tile = own;
  for (;;) {
    int turn = 1 + (read_channel_intel(in) & 1);
    own[0] = 100 * turn;
    for (int k = 0; k < 8; k++) room[k] = 1000 * turn;
    write_channel_intel(out, *stored + *tile + *aligned);
  }
}
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i); }
kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) y[i & 1] = read_channel_intel(out); }

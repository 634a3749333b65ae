// Pointers into buffers, private arrays and structs live across suspensions.
// run: --exact-depth --buffer a=int[4] --buffer b=int[4] --launch 'feed(12) | spread(a, b)' --print a --print b
// out: a = 1 4 7 10
// out: b = 23 56 89 122
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
typedef struct { global int *to; int count; } Cursor;
void put(Cursor *cursor, int value) { cursor->to[cursor->count++] = value; }
int sum(const int *pair) { return 10 * pair[0] + pair[1]; }
kernel void feed(int n) {
  for (int i = 1; i <= n; i++) write_channel_intel(link, i);
}
kernel void spread(global int *a, global int *b) {
  Cursor cursor = {b, 0};
  int pair[2];
  for (global int *end = a + 4; a < end; a++) {
    *a = read_channel_intel(link);
    for (int *at = pair; at < pair + 2; at++) *at = read_channel_intel(link);
    put(&cursor, sum(pair));
  }
}

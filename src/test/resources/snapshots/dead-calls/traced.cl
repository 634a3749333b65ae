channel int trace;
int doubled(int v, bool sends) {
  if (sends) write_channel_intel(trace, v);
  return 2 * v;
}
kernel void quiet(global int *y) { y[0] = doubled(y[0], false) + (0 ? read_channel_intel(trace) : 1); }

// C does not say which operand comes first, but all forms agree: the left one.
// run: --buffer y=int[5] --launch 'feed(5) | take(y)' --print y --exact-depth
// out: y = 110 1102 1320 1630 20
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i + 1); }
int next(int *s) {
  int got = read_channel_intel(link);
  *s += got;
  return got;
}
int pair(int a, int b) { return 100 * a + b; }
kernel void take(global int *y) {
  int s = 10;
  y[0] = s * 11 - 1 + next(&s);
  y[1] = pair(s, next(&s));
  int2 v = (int2)(s, next(&s));
  y[2] = pair(v.x, v.y) + 17;
  int both[2] = {s, next(&s)};
  y[3] = pair(both[0], both[1]) + 26;
  y[next(&s) - 1] = s;
}

// target: faulty
uchar bin(float x, char least) { return least + x; }
kernel void count(global int *counts, global uchar *levels, float x) {
  uchar own[2] = {x, 1.5f};
  own[1] = 2 * x;
  levels[counts[0]++] *= 0.5f;
  counts[(uchar)x] += bin(x, x) + own[1] + (short)x;
}
kernel void lanes(global uchar4 *y, float x) {
  uchar4 listed = {x, 1, 2, 3}, same = x;
  y[0] = (uchar4)(x, listed.yz, 2 * x);
  y[1] = (uchar4)(x);
  y[2] = x;
  y[3] = same + (uchar4)x;
}

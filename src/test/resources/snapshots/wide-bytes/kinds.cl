// target: faulty
uchar bin(float x, char least) { return least + x; }
kernel void count(global int *counts, global uchar *levels, float x) {
  uchar own[2] = {x, 1.5f};
  own[1] = 2 * x;
  levels[counts[0]++] *= 0.5f;
  counts[(uchar)x] += bin(x, x) + own[1] + (short)x;
}

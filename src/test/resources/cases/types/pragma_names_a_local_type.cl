// Types and enum constants leave their function under new names.
// run: --buffer y=int:12,12,12,3 --launch 'scale(y)' --print y
// out: y = 7 7 7 3
kernel void scale(global int *y) {
  enum { LANES = 3 };
  typedef short cell;
#pragma unroll LANES
  for (int i = 0; i < 3; i++) y[i] /= y[3];
#pragma unroll sizeof(cell)
  for (int i = 0; i < 3; i++) y[i]++;
#pragma clang loop unroll_count(LANES) interleave_count(LANES - 1)
  for (int i = 0; i < 3; i++) y[i] += 2;
}

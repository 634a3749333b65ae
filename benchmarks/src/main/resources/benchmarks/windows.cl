// Hand-written NDRange forms of edges.cl and fir.cl.
#define SIDE 8192
#define GROUP 256

kernel void sobel(global const float *restrict x, global float *restrict y) {
  size_t i = get_global_id(0);
  global const float *now = x + i, *up = now - SIDE, *top = up - SIDE;
  float dx = now[0] + 2 * up[0] + top[0] - now[-2] - 2 * up[-2] - top[-2];
  float dy = now[0] + 2 * now[-1] + now[-2] - top[0] - 2 * top[-1] - top[-2];
  y[i] = fabs(dx) + fabs(dy);
}

long group_sum(long own, local long *sums) {
  sums[get_local_id(0)] = own;
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < step) sums[get_local_id(0)] += sums[get_local_id(0) + step];
  }
  return get_local_id(0) == 0 ? sums[0] : 0;
}

// Filter and sum in one pass, with the zeros before the first sample kept out of the hot loop.
kernel void filter(global const int *restrict x, constant int *restrict weights, global long *restrict totals, int n) {
  local long sums[GROUP];
  long own = 0;
  int i = get_global_id(0);
  if (i < 31) {
    int sum = 0;
    for (int k = 0; k <= i; k++) sum += weights[k] * x[i - k];
    own = abs(sum);
    i += get_global_size(0);
  }
  for (; i < n; i += get_global_size(0)) {
    global const int *newest = x + i;
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 32; k++) sum += weights[k] * newest[-k];
    own += abs(sum);
  }
  long total = group_sum(own, sums);
  if (get_local_id(0) == 0) totals[get_group_id(0)] = total;
}

kernel void total(global const long *restrict totals, global long *restrict y, int n) {
  local long sums[GROUP];
  long own = 0;
  for (int i = get_local_id(0); i < n; i += GROUP) own += totals[i];
  long total = group_sum(own, sums);
  if (get_local_id(0) == 0) *y = total;
}

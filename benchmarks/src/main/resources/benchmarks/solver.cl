// Hand-written kernels of a dot product and of conjugate gradients. GROUP is 1 on a CPU.
void store_sum(float own, local float *sums, global float *out) {
#if GROUP > 1
  uint me = get_local_id(0);
  sums[me] = own;
  for (uint step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) sums[me] += sums[me + step];
  }
  if (me == 0) *out = sums[0];
#else
  *out = own;
#endif
}

kernel void dot_parts(global const float4 *x, global const float4 *y, int size, global float *parts) {
  local float sums[GROUP];
  float4 own = 0;
#if GROUP > 1
#pragma unroll 4
  for (int at = get_global_id(0); at < size / 4; at += get_global_size(0)) own += x[at] * y[at];
#else
  float16 wide = 0;
  long all = size / 16, end = all * (get_global_id(0) + 1) / get_global_size(0);
  for (long at = all * get_global_id(0) / get_global_size(0); at < end; at++) {
    wide += ((global const float16 *)x)[at] * ((global const float16 *)y)[at];
  }
  own = wide.s0123 + wide.s4567 + wide.s89ab + wide.scdef;
#endif
  store_sum(own.x + own.y + own.z + own.w, sums, parts + get_group_id(0));
}

kernel void add_parts(global const float *parts, int count, global float *result) {
  local float sums[GROUP];
  float own = 0;
  for (int at = get_local_id(0); at < count; at += GROUP) own += parts[at];
  store_sum(own, sums, result);
}

kernel void advance(global const float *rr, global const float *pq, global const float *p, global const float *q,
                    global float *x, global float *r) {
  size_t i = get_global_id(0);
  float step = *rr / *pq;
  x[i] += step * p[i];
  r[i] -= step * q[i];
}

kernel void turn(global const float *rr, global const float *old, global const float *r, global float *p) {
  size_t i = get_global_id(0);
  p[i] = r[i] + *rr / *old * p[i];
}

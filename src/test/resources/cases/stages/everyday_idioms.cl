// Three idioms of public designs, each of which has a parallel form: partial sums that go round a shift register,
// a work-group that no device allows, and a frame of which only the last stays.
// needs: SPEED
// fallbacks: always
// run: --options=-cl-unsafe-math-optimizations --buffer sums=float[5] --buffer frame=int[4] --explain
// run: --launch 'count(100003) | total(sums, 100003)' --launch 'twice()@16384/8192 | keep(frame)@32768' --print sums --print frame
// out: sums = 120000 120002 120004 120008 119998
// out: frame = 163801 163811 163821 163831
// says: count + total are fused
// says: its work-groups run side by side
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float terms;
channel int ids;

kernel void count(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(terms, (float)(i % 7));
}

kernel void total(global float *sums, int n) {
  float partial[6] = {0};
  for (int i = 0; i < n; i++) {
    partial[5] = partial[0] + 2 * read_channel_intel(terms);
#pragma unroll
    for (int k = 0; k < 5; k++) partial[k] = partial[k + 1];
  }
  for (int k = 0; k < 5; k++) sums[k] = partial[k];
}

__attribute__((reqd_work_group_size(8192, 1, 1)))
kernel void twice(void) {
  for (int round = 0; round < 2; round++) write_channel_intel(ids, 10 * (int)get_global_id(0) + round);
}

kernel void keep(global int *frame) { frame[get_global_id(0) % 4] = read_channel_intel(ids); }

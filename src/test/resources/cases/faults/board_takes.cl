// Unrolled loops and compute ids give constant indexes.
// check:
// run: --board
// silent:
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in[4], out[4];
kernel void spread(int n) {
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int lane = 3 - i;
    write_channel_intel(in[lane], n);
  }
}
__attribute__((autorun, max_global_work_dim(0), num_compute_units(4)))
kernel void pass(void) {
  int me = get_compute_id(0);
  for (;;) write_channel_intel(out[me], read_channel_intel(in[me]));
}
kernel void gather(global int *y) {
#pragma unroll
  for (int i = 0; i < 4; i++) y[i] = read_channel_intel(out[i]);
#ifndef INTELFPGA_CL
  assert(y[0] == y[1]);
#endif
}

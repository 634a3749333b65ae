// Writes before, in and after a loop, in two dimensions, with local memory from the host.
// run: --buffer y=int[32] --launch 'mixed(local[4], 2)@2x4/2x2 | drain(y, 32)' --print y
// out: y = 300 200 100 0 1 101 201 301 2 102 202 302 9 109 209 309 700 600 500 400 401 501 601 701 402 502 602 702 409 509 609 709
// The values come from Intel's FPGA emulator.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link __attribute__((depth(64)));
kernel void mixed(local int *tile, int n) {
  int me = get_local_id(1) * 2 + get_local_id(0);
  tile[me] = 100 * (get_global_id(1) * 2 + get_global_id(0));
  barrier(CLK_LOCAL_MEM_FENCE);
  write_channel_intel(link, tile[3 - me]);
  for (int j = 1; j <= n; j++) write_channel_intel(link, tile[me] + j);
  write_channel_intel(link, tile[me] + 9);
}
kernel void drain(global int *y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link);
}

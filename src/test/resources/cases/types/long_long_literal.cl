// A stage takes the high half of a product with a ULL literal, which PoCL and Intel's compilers give 128 bits.
// run: --buffer x=ulong:1,2,3,1000 --buffer y=ulong[4] --launch 'hash(x, 4) | keep(y, 4)' --print y
// out: y = 10368889 20737779 31106669 10368889724
// needs: WIDE_LONG_LONG
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel ulong link;
kernel void hash(global const ulong *restrict x, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(link, (ulong)((x[i] * 0x9E3779B97F4A7C15ULL) >> 40));
}
kernel void keep(global ulong *restrict y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }

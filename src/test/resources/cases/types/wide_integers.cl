// A stage keeps a long long from one channel call to the next, and uses constants at the limits of their types.
// run: --buffer x=int:3,300,-2000 --buffer b=long[12] --launch 'wide(x, 3) | keep(b, 12)' --print b
// out: b = 55974 1 260 3 17321 1 262 44 12866 1 260 48
// The values come from PoCL, with an array in the place of the channel.
// needs: WIDE_LONG_LONG
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel long link;
enum Bits { TOP = 0xFFFFFFFFFFFFFFFFUL };
kernel void wide(global const int *x, int n) {
  unsigned long long sum = 0;
  const uchar wrapped = 0x1FF;
  int table[2ULL] = {5, 7};
  for (int i = 0; i < n; i++) {
    sum += (ulong)x[i] * 0x9E3779B97F4A7C15ULL;
    write_channel_intel(link, (long)(sum >> 48) & 0xFFFF);
    write_channel_intel(link, x[i] < TOP);
    write_channel_intel(link, wrapped + table[i & 1]);
    write_channel_intel(link, (long)((ulong)x[i] * 9223372036854775808 >> 63) & 0xFF);
  }
}
kernel void keep(global long *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }

// A sum takes two earlier sums in turn, and all three have equally many terms.
// run: --buffer x=uint:0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
// run: --buffer y=uint[6] --launch 'feed(x, 32) | fold(y, 2, 8)' --print y
// out: y = 3272 6552 372915712 55752 59032 1202935296
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint link;
kernel void feed(global const uint *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, x[i]); }
kernel void fold(global uint *y, int blocks, int terms) {
  uint sums[40];
  for (int block = 0; block < blocks; block++) {
    uint even = 0, odd = 0, both = 0;
    for (int i = 0; i < terms; i++) {
      even = even * 3 + read_channel_intel(link);
      odd = odd * 3 + read_channel_intel(link);
    }
    y[3 * block] = sums[0] = even;
    y[3 * block + 1] = sums[1] = odd;
    for (int i = 0; i < terms; i++) both = both * 5 + sums[i % 2];
    y[3 * block + 2] = both;
  }
}

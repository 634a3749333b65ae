#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int out __attribute__((io("out")));
kernel void climb(global const uchar *restrict x, global const uchar *restrict lengths) {
  for (int pair = 0; pair < 1000; pair++) {
    int cell[9] = {0};
    for (int step = 0; step < lengths[pair]; step++) {
#pragma unroll
      for (int c = 8; c > 0; c--)
        if (cell[c] != 7) cell[c] = max(cell[c] - 1, (cell[c - 1] ^ c) * 3 & 1023);
      cell[0] = x[pair + step];
    }
    write_channel_intel(out, cell[8]);
  }
}

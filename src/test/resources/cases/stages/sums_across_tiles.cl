// Each row of a tile adds its costly terms from a shift register, and its sum goes on in the next tile of the band.
// fallbacks: always
// run: --buffer y=int[12] --launch 'feed(720) | multiply(y, 2, 3)' --print y --explain
// out: y = 3143 3186 3217 3223 3250 3277 3167 3178 3196 3223 3251 3294
// says: after 1 that compute what it keeps
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define ROWS 6
#define TERMS 20
channel int link;

kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, (i * 7 + 3) % 11); }

kernel void multiply(global int *y, int bands, int tiles) {
  int kept[100], line[TERMS + 1];
  for (int band = 0; band < bands; band++)
    for (int tile = 0; tile < tiles; tile++)
      for (int row = 0; row < ROWS; row++) {
        int before;
        for (int j = 0; j < TERMS; j++) {
          if (tile == 0 && j == 0) before = 100 + row;
          int term = read_channel_intel(link);
#pragma unroll
          for (int k = 0; k < 12; k++) term = (term * term + k) % 13;
          line[TERMS] = term;
          int sum = 0;
#pragma unroll
          for (int k = 0; k < TERMS; k++) sum += line[k] = line[k + 1];
          if (j == TERMS - 1) {
            if (tile != 0) before = kept[row];
            kept[row] = 3 * before + sum;
            if (tile == tiles - 1) y[band * ROWS + row] = 3 * before + sum;
          }
        }
      }
}

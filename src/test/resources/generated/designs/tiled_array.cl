// A matrix product, 64K x 512 by 512 x 256, as systolic array generators write it. One kernel holds the whole unrolled
// 4 x 4 grid. Its running sums rotate in a three-dimensional shift register, operands pass from cell to cell, and finished
// sums leave through a shift register in each column while the next tile begins. Each feeder has two banks.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define SIDE 4
#define SHARE 8                 // a cell has SHARE x SHARE sums of a tile
#define SLOTS (SHARE * SHARE)
#define TILE (SIDE * SHARE)
#define ACROSS 8                // tiles in a row of the result
#define STEPS 8                 // vectors of each row in a bank
#define BLOCKS 8                // banks for one tile
#define PERIOD (STEPS * SLOTS)  // ticks for one bank
#define DEPTH (BLOCKS * STEPS)
#define UNROLLED(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

typedef struct { float8 lane[SIDE]; } Edge;
typedef struct { float lane[SIDE]; } Sums;
channel float8 a_words __attribute__((depth(64))), b_words __attribute__((depth(64)));
channel Edge a_edges __attribute__((depth(64))), b_edges __attribute__((depth(64)));
channel Sums finished __attribute__((depth(64)));

float total(float8 p) { return p.s0 + p.s1 + p.s2 + p.s3 + p.s4 + p.s5 + p.s6 + p.s7; }

// Both operands have a loader and a feeder of the same shape. b holds the columns of the second matrix.
#define LOADER(name, words, band)                                                                            \
  kernel void name(global const float8 *restrict m, int tiles) {                                             \
    for (int tile = 0; tile < tiles; tile++)                                                                 \
      for (int block = 0; block < BLOCKS; block++)                                                           \
        for (int word = 0; word < STEPS * TILE; word++)                                                      \
          write_channel_intel(words, m[((band) * TILE + word % TILE) * DEPTH + block * STEPS + word / TILE]); \
  }
#define FEEDER(name, words, edges, part)                                                       \
  kernel void name(int tiles) {                                                                \
    float8 banks[2][STEPS][SHARE][SIDE], word;                                                 \
    for (uint clock = 0; clock < (tiles * BLOCKS + 1) * PERIOD; clock++) {                     \
      const uint turn = clock / PERIOD, at = clock % PERIOD;                                   \
      const bool filling = turn < tiles * BLOCKS && at < STEPS * TILE;                         \
      if (filling) word = read_channel_intel(words);                                           \
      Edge edge;                                                                               \
      UNROLLED(i, SIDE) {                                                                      \
        if (filling && at % SIDE == i) banks[turn & 1][at / TILE][at / SIDE % SHARE][i] = word; \
        if (turn > 0) edge.lane[i] = banks[~turn & 1][at / SLOTS][part][i];                    \
      }                                                                                        \
      if (turn > 0) write_channel_intel(edges, edge);                                          \
    }                                                                                          \
  }
LOADER(load_a, a_words, tile / ACROSS)
LOADER(load_b, b_words, tile % ACROSS)
FEEDER(feed_a, a_words, a_edges, at / SHARE % SHARE)
FEEDER(feed_b, b_words, b_edges, at % SHARE)

// One more block than there is work for lets the last tile drain.
kernel void grid(int tiles) {
  float sums[SLOTS][SIDE][SIDE], drain[SIDE][(SIDE - 1) * SLOTS + 1];
  float8 eastward[SIDE], southward[SIDE];
  Edge west, north;
  int clock = SIDE * SLOTS, drain_start = 0;
  for (int block = 0; block < tiles * BLOCKS + 1; block++)
    for (int at = 0; at < PERIOD; at++) {
      UNROLLED(r, SIDE) UNROLLED(c, SIDE) {
        const float oldest = sums[SLOTS - 1][r][c];
        UNROLLED(s, SLOTS - 1) sums[SLOTS - 1 - s][r][c] = sums[SLOTS - 2 - s][r][c];
        sums[0][r][c] = oldest;
      }
      if (block < tiles * BLOCKS) {
        west = read_channel_intel(a_edges);
        north = read_channel_intel(b_edges);
      }
      const bool first = block % BLOCKS == 0 && at < SLOTS, last = block % BLOCKS == BLOCKS - 1 && at >= PERIOD - SLOTS;
      UNROLLED(r, SIDE) UNROLLED(c, SIDE) {
        eastward[r] = __fpga_reg(c == 0 ? west.lane[r] : eastward[r]);
        southward[c] = __fpga_reg(r == 0 ? north.lane[c] : southward[c]);
        sums[0][r][c] = (first ? 0 : sums[0][r][c]) + total(eastward[r] * southward[c]);
        if (last) drain[c][r * SLOTS] = sums[0][r][c];
      }
      if (last && at % SLOTS == 0) drain_start = clock;
      Sums out;
      UNROLLED(c, SIDE) out.lane[c] = drain[c][0];
      if (clock < drain_start + SIDE * SLOTS) write_channel_intel(finished, out);
      UNROLLED(c, SIDE) UNROLLED(r, SIDE - 1) {
        UNROLLED(s, SLOTS - 1) drain[c][r * SLOTS + s] = drain[c][r * SLOTS + s + 1];
        drain[c][r * SLOTS + SLOTS - 1] = __fpga_reg(drain[c][(r + 1) * SLOTS]);
      }
      clock++;
    }
}

kernel void unload(global float4 *restrict y, int tiles) {
  for (int tile = 0; tile < tiles; tile++)
    for (int i = 0; i < SIDE * SLOTS; i++) {
      const Sums got = read_channel_intel(finished);
      const int row = tile / ACROSS * TILE + i / SHARE % SHARE * SIDE + i / SLOTS;
      y[(row * ACROSS + tile % ACROSS) * SHARE + i % SHARE] = (float4)(got.lane[0], got.lane[1], got.lane[2], got.lane[3]);
    }
}

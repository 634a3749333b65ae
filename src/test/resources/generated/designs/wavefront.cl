// The best local alignment score (Smith-Waterman with affine gaps) for each of many pairs. A row of 32 cells holds the
// query. The target's letters and the scores move along it in shift registers, one antidiagonal an iteration. Targets
// have 96 to 159 letters, so a header tells the row how long to run. All its registers start anew at each pair.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define CELLS 32
#define STRIDE 160
#define MATCH 3
#define MISMATCH (-2)
#define OPEN 4
#define EXTEND 1
#define NOTHING 255

typedef struct { uchar query[CELLS]; ushort length; } Header;
channel Header headers __attribute__((depth(4)));
channel uchar letters __attribute__((depth(256)));
channel short scores __attribute__((depth(4)));

short larger(short a, short b) { return a > b ? a : b; }

short gap(short score, short open_gap) { return larger(score - OPEN, open_gap - EXTEND); }

short best_way(short diagonal, bool same, short across, short down) {
  return larger(larger(larger(diagonal + (same ? MATCH : MISMATCH), 0), across), down);
}

__attribute__((max_global_work_dim(0)))
kernel void send_pairs(global const uchar *restrict queries, global const uchar *restrict targets,
                       global const uchar *restrict lengths, uint pairs) {
  for (uint pair = 0; pair < pairs; pair++) {
    Header header;
    header.length = lengths[pair];
#pragma unroll
    for (int c = 0; c < CELLS; c++) header.query[c] = queries[pair * CELLS + c];
    write_channel_intel(headers, header);
    for (int j = 0; j < header.length; j++) write_channel_intel(letters, targets[pair * STRIDE + j]);
  }
}

// Place 0 of the score registers is the matrix's border, and place c + 1 belongs to cell c.
__attribute__((max_global_work_dim(0)))
kernel void align(uint pairs) {
  uchar passing[CELLS];
  short score[CELLS + 1], before[CELLS + 1], down[CELLS + 1], across[CELLS + 1], best[CELLS + 1];
  for (uint pair = 0; pair < pairs; pair++) {
    const Header header = read_channel_intel(headers);
#pragma unroll
    for (int c = 0; c <= CELLS; c++) score[c] = before[c] = down[c] = across[c] = best[c] = 0;
#pragma unroll
    for (int c = 0; c < CELLS; c++) passing[c] = NOTHING;
    for (int step = 0; step < header.length + CELLS - 1; step++) {
#pragma unroll
      for (int c = CELLS - 1; c > 0; c--) passing[c] = passing[c - 1];
      passing[0] = NOTHING;
      if (step < header.length) passing[0] = read_channel_intel(letters);
#pragma unroll
      for (int c = CELLS; c > 0; c--) {
        const short old = score[c];
        if (passing[c - 1] != NOTHING) {
          across[c] = gap(old, across[c]);
          down[c] = gap(score[c - 1], down[c - 1]);
          score[c] = best_way(before[c - 1], passing[c - 1] == header.query[c - 1], across[c], down[c]);
          best[c] = larger(larger(best[c], best[c - 1]), score[c]);
        }
        before[c] = old;
      }
    }
    write_channel_intel(scores, best[CELLS]);
  }
}

__attribute__((max_global_work_dim(0)))
kernel void keep(global short *restrict y, uint pairs) {
  for (uint pair = 0; pair < pairs; pair++) y[pair] = read_channel_intel(scores);
}

// A 3 x 3 convolution layer on bytes, from 32 maps to 16, as CNN accelerators have it. One flat loop with counters kept
// by hand fills one window while it sends from the other. It takes the weights of four filters from memory at the first
// pixel of a picture only, and from its cache for all other pixels.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define LANES 4
#define RUN 4
#define SPAN (RUN + 2)
#define MOST_PLANES 8

typedef struct { char8 filter[LANES]; } Weights;
channel char8 pixels __attribute__((depth(4)));
channel Weights weights __attribute__((depth(4)));
channel char4 answers __attribute__((depth(4)));

int dot8(char8 a, char8 b) {
  int8 p = convert_int8(a) * convert_int8(b);
  return p.s0 + p.s1 + p.s2 + p.s3 + p.s4 + p.s5 + p.s6 + p.s7;
}

char4 activate(int4 sums) { return convert_char4(clamp((sums + 32) >> 6, 0, 127)); }

// A plane holds eight maps, and a group four filters. A window serves RUN pixels of a row. Turn 0 only fills a window.
__attribute__((max_global_work_dim(0)))
kernel void supply(global const char8 *restrict x, global const Weights *restrict w, uint pictures, uchar side, uchar planes,
                   uchar groups) {
  local char8 window[2][MOST_PLANES * 3 * SPAN];
  local Weights cache[MOST_PLANES * 9];
  const uint turns = pictures * groups * side * (side / RUN);
  uint turn = 0, picture = 0;
  uchar left = 0, top = 0, group = 0, fill_x = 0, fill_y = 0, fill_plane = 0;
  uchar pixel = 0, tap_x = 0, tap_y = 0, plane = 0, sent_group = 0, bank = 0;
  bool fresh = false;
  for (uint tick = 0; tick < (turns + 1) * RUN * planes * 9; tick++) {
    if (turn < turns && fill_plane < planes) {
      int column = left + fill_x - 1, row = top + fill_y - 1;
      char8 value = 0;
      if (column >= 0 && column < side && row >= 0 && row < side)
        value = x[((picture * planes + fill_plane) * side + row) * side + column];
      window[bank ^ 1][(fill_plane * 3 + fill_y) * SPAN + fill_x] = value;
      if (++fill_x == SPAN) {
        fill_x = 0;
        if (++fill_y == 3) { fill_y = 0; fill_plane++; }
      }
    }
    ushort tap = (plane * 3 + tap_y) * 3 + tap_x;
    if (fresh) cache[tap] = w[sent_group * planes * 9 + tap];
    if (turn > 0) {
      write_channel_intel(pixels, window[bank][(plane * 3 + tap_y) * SPAN + pixel + tap_x]);
      write_channel_intel(weights, cache[tap]);
    }
    const bool line_ends = tap_x == 2, plane_ends = line_ends && tap_y == 2, pixel_ends = plane_ends && plane == planes - 1;
    tap_x = line_ends ? 0 : tap_x + 1;
    if (line_ends) tap_y = plane_ends ? 0 : tap_y + 1;
    if (plane_ends) plane = pixel_ends ? 0 : plane + 1;
    if (pixel_ends) fresh = false;
    if (pixel_ends && ++pixel == RUN) {
      pixel = fill_plane = 0;
      turn++;
      bank ^= 1;
      fresh = left == 0 && top == 0 && turn <= turns;
      sent_group = group;
      if ((left += RUN) == side) { left = 0; top++; }
      if (top == side) { top = 0; group++; }
      if (group == groups) { group = 0; picture++; }
    }
  }
}

__attribute__((max_global_work_dim(0)))
kernel void accumulate(uint outputs, uint taps) {
  int sums[LANES];
  for (uint tick = 0, tap = 0; tick < outputs * taps; tick++) {
    char8 value = read_channel_intel(pixels);
    Weights given = read_channel_intel(weights);
#pragma unroll
    for (int f = 0; f < LANES; f++) sums[f] = (tap == 0 ? 0 : sums[f]) + dot8(value, given.filter[f]);
    if (++tap == taps) {
      tap = 0;
      write_channel_intel(answers, activate((int4)(sums[0], sums[1], sums[2], sums[3])));
    }
  }
}

__attribute__((max_global_work_dim(0)))
kernel void store(global char4 *restrict y, uint outputs) {
  for (uint i = 0; i < outputs; i++) y[i] = read_channel_intel(answers);
}

// y = limit(a x + y) in place, built from modules as streaming BLAS libraries are. The reader and the writer share y.
// Between them stand a module that is told its length, and a limiter that keeps no state and never ends.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define WIDE 8
#define LIMIT 200.0f

typedef struct { float lane[WIDE]; } Beat;
channel Beat from_x __attribute__((depth(32)));
channel Beat from_y __attribute__((depth(32)));
channel Beat summed __attribute__((depth(32)));
channel Beat limited __attribute__((depth(32)));

uint beats(uint count) { return (count + WIDE - 1) / WIDE; }

// The length need not be a multiple of the width, so the last beat is padded.
Beat gather(global const float *vector, uint first, uint count) {
  Beat beat;
#pragma unroll
  for (int k = 0; k < WIDE; k++) beat.lane[k] = first + k < count ? vector[first + k] : 0;
  return beat;
}

__attribute__((max_global_work_dim(0)))
kernel void read_x(global const float *restrict x, uint count) {
  for (uint i = 0; i < beats(count); i++) write_channel_intel(from_x, gather(x, i * WIDE, count));
}

__attribute__((max_global_work_dim(0)))
kernel void read_y(global const float *restrict y, uint count) {
  for (uint i = 0; i < beats(count); i++) write_channel_intel(from_y, gather(y, i * WIDE, count));
}

__attribute__((max_global_work_dim(0)))
kernel void axpy(float a, uint count) {
  for (uint i = 0; i < beats(count); i++) {
    const Beat x = read_channel_intel(from_x);
    Beat y = read_channel_intel(from_y);
#pragma unroll
    for (int k = 0; k < WIDE; k++) y.lane[k] += a * x.lane[k];
    write_channel_intel(summed, y);
  }
}

__attribute__((max_global_work_dim(0)))
kernel void limiter(void) {
  while (1) {
    Beat beat = read_channel_intel(summed);
#pragma unroll
    for (int k = 0; k < WIDE; k++) beat.lane[k] = clamp(beat.lane[k], -LIMIT, LIMIT);
    write_channel_intel(limited, beat);
  }
}

// An element is stored only after it has been read and has come through the channels.
__attribute__((max_global_work_dim(0)))
kernel void write_y(global float *restrict y, uint count) {
  for (uint i = 0; i < beats(count); i++) {
    const Beat beat = read_channel_intel(limited);
#pragma unroll
    for (int k = 0; k < WIDE; k++)
      if (i * WIDE + k < count) y[i * WIDE + k] = beat.lane[k];
  }
}

// A 16-tap filter on 16-bit samples whose gain can be changed while it runs: each iteration looks into a control channel
// without waiting. Here an earlier launch has left all commands in that channel, so the first four looks succeed, no
// other does, and the result does not depend on timing.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define TAPS 16
#define FADE 4
#define QUIET 64

typedef struct { short gain; uchar shift; } Command;
channel Command commands __attribute__((depth(2 * FADE)));
channel short raw __attribute__((depth(16)));
channel short filtered __attribute__((depth(16)));

constant short coefficients[TAPS] = {-3, -7, -6, 8, 37, 77, 115, 139, 139, 115, 77, 37, 8, -6, -7, -3};

int mean_of_start(global const short *x) {
  int sum = 0;
  for (int i = 0; i < QUIET; i++) sum += x[i];
  return sum / QUIET;
}

// The gain fades in, one command for each of the first samples.
Command fade(int step, short gain) { return (Command){gain * (step + 1) / FADE, 14}; }

// acquire needs the offset, so no sample flows before this launch has ended.
__attribute__((max_global_work_dim(0)))
kernel void calibrate(global const short *restrict x, global int *restrict offset, short gain) {
  for (int step = 0; step < FADE; step++) write_channel_intel(commands, fade(step, gain));
  *offset = mean_of_start(x);
}

__attribute__((max_global_work_dim(0)))
kernel void acquire(global const short *restrict x, global const int *restrict offset, uint count) {
  const int zero = *offset;
  for (uint i = 0; i < count; i++) write_channel_intel(raw, (short)(x[i] - zero));
}

__attribute__((max_global_work_dim(0)))
kernel void filter(uint count) {
  short line[TAPS] = {0};
  Command setting = {0, 0};
  for (uint i = 0; i < count; i++) {
#pragma unroll
    for (int k = TAPS - 1; k > 0; k--) line[k] = line[k - 1];
    line[0] = read_channel_intel(raw);
    mem_fence(CLK_CHANNEL_MEM_FENCE);
    bool arrived;
    const Command command = read_channel_nb_intel(commands, &arrived);
    if (arrived) setting = command;
    int sum = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++) sum += coefficients[k] * line[k];
    write_channel_intel(filtered, convert_short_sat(sum * setting.gain >> setting.shift));
  }
}

__attribute__((max_global_work_dim(0)))
kernel void deliver(global short *restrict y, uint count) {
  for (uint i = 0; i < count; i++) y[i] = read_channel_intel(filtered);
}

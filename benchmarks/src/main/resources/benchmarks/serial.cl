#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint words __attribute__((depth(1024)));
channel uint question, reply;

kernel void noise(int n) {
  uint state = 7;
  for (int i = 0; i < n; i++) {
    state = state * 1664525u + 1013904223u;
    write_channel_intel(words, state >> 8);
  }
}

kernel void fold(global uint *restrict y, int n) {
  uint hash = 0;
  for (int i = 0; i < n; i++) hash = hash * 31u + read_channel_intel(words);
  *y = hash;
}

kernel void ask(global uint *restrict y, int n) {
  uint value = 0;
  for (int i = 0; i < n; i++) {
    write_channel_intel(question, value);
    mem_fence(CLK_CHANNEL_MEM_FENCE);
    value = read_channel_intel(reply);
  }
  *y = value;
}

kernel void answer(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(reply, 3 * read_channel_intel(question) + i);
}

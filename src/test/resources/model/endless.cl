#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint bare, numbered, settings;
channel uint in __attribute__((io("in")));
channel uint out __attribute__((io("out")));

kernel void send(global const uint *x, int n, int shift) {
  for (int i = 0; i < n; i++) write_channel_intel(bare, x[i + shift]);
}

__attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void number(void) {
  for (uint count = 0;; count++) write_channel_intel(numbered, read_channel_intel(bare) + count);
}

kernel void take(global uint *y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(numbered);
}

kernel void serve(global const volatile uint *table) {
  for (;;) write_channel_intel(settings, table[0]);
}

// On a board, the first few elements may be from before the latest write to the table.
kernel void sample(global uint *y, int n) {
  for (int i = -4; i < n; i++) y[max(i, 0)] = read_channel_intel(settings);
}

kernel void collect(global uint *y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(in);
}

kernel void emit(global const uint *x, int n) {
  for (int i = 0; i < n; i++) write_channel_intel(out, x[i]);
}

channel int asked, amplified;

kernel void ask(global const int *x) {
  for (int i = 0; i < 8; i++) write_channel_intel(asked, x[i]);
}

kernel void amplify(global const int *gain) {
  for (;;) {
    int value = read_channel_intel(asked);
    write_channel_intel(amplified, value * *gain);
  }
}

kernel void hear(global int *y) {
  for (int i = 0; i < 8; i++) y[i] += read_channel_intel(amplified);
}

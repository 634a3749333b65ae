// An endless kernel finds a setting in its first poll, and still has it when it serves the next launch.
// run: --buffer y=int[4] --launch 'set(y, 3)' --launch 'feed(4) | scale() | store(y, 4)' --launch 'feed(4) | store(y, 4)' --print y
// out: y = 3 6 9 12
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
channel int settings __attribute__((depth(4)));
kernel void set(global int *y, int gain) {
  write_channel_intel(settings, gain);
  y[0] = 0;
}
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i + 1); }
kernel void scale(void) {
  for (int gain = 1;;) {
    int value = read_channel_intel(in);
    bool arrived;
    int setting = read_channel_nb_intel(settings, &arrived);
    if (arrived) gain = setting;
    write_channel_intel(out, value * gain);
  }
}
kernel void store(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(out); }

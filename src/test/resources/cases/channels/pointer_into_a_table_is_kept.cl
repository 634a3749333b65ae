// A stage keeps pointers into a table and into a string while its frame moves, as the rings grow.
// run: --buffer y=int[2] --buffer z=int[2] --launch 'feed(4) | take(y, 4)' --launch 'feed(400000)' --launch 'take(z, 400000)' --launch 'feed(4000000)' --launch 'take(z, 4000000)' --launch 'feed(16000000)' --launch 'take(z, 16000000)' --print y --print z
// out: y = 117 128
// out: z = 117 128
// needs: SPEED
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, out;
constant int table[3] = {10, 20, 30};
constant int *entry(int k) { return table + k; }
__attribute__((autorun)) __attribute__((max_global_work_dim(0))) kernel void look_up() {
  constant int *number = entry(0);
  constant char *letter = "z";
  for (;;) {
    int odd = read_channel_intel(in) & 1;
    write_channel_intel(out, *number + *letter);
    number = entry(odd ? 1 : 2);
    letter = odd ? "a" : "b";
  }
}
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(in, i); }
kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) y[i & 1] = read_channel_intel(out); }

// A serial stage rounds a * a - b as a parallel one does, also beside a kernel whose barriers Sluice moves.
// run: --buffer y=int[2] --launch 'send(1.000244140625, 1.00048828125, 100000) | compare(y, 1.000244140625, 1.00048828125, 100000)' --print y
// out: y = 100000 0
// needs: ONE_DRIVER
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel float link;
kernel void send(float a, float b, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, a * a - b); }
kernel void compare(global int *y, float a, float b, int n) {
  for (int i = 0; i < n; i++) atomic_inc(y + (read_channel_intel(link) != a * a - b));
}
kernel void doubtful(global int *y, int active, int rounds) {
  local int tile[4];
  int me = get_local_id(0);
  for (int i = 0; i < rounds; i++) {
    if (me == 1) y[me] += 20;
    if (i < active) {
      tile[me] = y[me];
      barrier(CLK_LOCAL_MEM_FENCE);
      y[me] = tile[(me + 2) % 4];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
}

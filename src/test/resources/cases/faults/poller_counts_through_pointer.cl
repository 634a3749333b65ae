// A poller gives up after a number of tries, which it counts through a generic pointer. That is no deadlock.
// run: --buffer y=int[1] --launch 'silent(0) | poll(y)' --print y
// out: y = 30000000
// needs: SPEED LONG_LOOPS
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void silent(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
kernel void poll(global int *y) {
  int *tries = y;
  bool valid = false;
  while (!valid && *tries < 30000000) {
    read_channel_nb_intel(link, &valid);
    ++*tries;
  }
}

// A poller that changes nothing is stuck, also while a timer runs beside it.
// run: --fallback always --timeout 20 --buffer y=int[1] --launch 'feed(3) | poll(y, 4)'
// exit: 1
// says: deadlock
// says: polls
// needs: SPEED
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int lanes[2];
kernel void feed(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(lanes[i % 2], i);
}
kernel void poll(global int *y, int n) {
  for (int lane = 0; n > 0; lane ^= 1) {
    bool got;
    int value = read_channel_nb_intel(lanes[lane], &got); // <- here
    if (got) *y += value, n--;
  }
}

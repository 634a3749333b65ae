// A stage that polls is stuck if its helper gets a buffer, but does not write it.
// run: --buffer y=int[4] --launch 'feed(3) | take(y, 4)'
// exit: 1
// says: deadlock
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
int keep(global int *y, int count, bool valid, int value) {
  if (valid) y[count++] = value;
  return count;
}
kernel void take(global int *y, int n) {
  for (int count = 0; count < n;) {
    bool valid;
    int value = read_channel_nb_intel(link, &valid); // <- here
    count = keep(y, count, valid, value);
  }
}

// The reader of a stream first sends its writer a setting, so that send cannot wait for the first element.
// run: --buffer y=int[4] --launch 'feed(4) | store(y, 3, 4)' --print y
// out: y = 0 3 6 9
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link, settings;
kernel void feed(int n) {
  int gain = read_channel_intel(settings);
  for (int i = 0; i < n; i++) write_channel_intel(link, i * gain);
}
kernel void store(global int *y, int gain, int n) {
  write_channel_intel(settings, gain);
  mem_fence(CLK_CHANNEL_MEM_FENCE);
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(link);
}

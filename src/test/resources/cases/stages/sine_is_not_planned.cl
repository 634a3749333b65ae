// A planner on a CPU may round a sine otherwise than the chunks on a GPU, so no plan may depend on one.
// needs: SPEED
// fallbacks: always
// run: --buffer y=int[1] --launch 'feed(50000) | pick(y, 100000)' --print y --explain
// out: y = 1249975000
// says: the data decides when it reads 'link'
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
kernel void pick(global int *y, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) if (sinpi(i + 0.5f) > 0) sum += read_channel_intel(link);
  y[0] = sum;
}

// Work-items go through a channel loop in step, also where it stands in an expression.
// run: --buffer y=int[6] --launch 'feed(2)@2/2 | take(y, 6)' --print y --exact-depth
// out: y = 0 1 100 101 2 2
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) {
  int sent = ({ int i = 0; for (; i < n; i++) write_channel_intel(link, 100 * i + get_local_id(0)); i; });
  write_channel_intel(link, sent);
}
kernel void take(global int *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(link); }

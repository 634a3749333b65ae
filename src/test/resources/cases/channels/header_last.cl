// Channels grow as far as the design needs.
// run: --fallback always --buffer y=long[1] --launch 'send(50000) | receive(y)' --print y
// out: y = 1249975000
// needs: SPEED
// fallbacks: auto
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int body, header;
kernel void send(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(body, i);
  write_channel_intel(header, n);
}
kernel void receive(global long *y) {
  for (int n = read_channel_intel(header); n > 0; n--) *y += read_channel_intel(body);
}

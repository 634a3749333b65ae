// A cycle with six requests under way. The server holds one, and its reply another.
// run: --buffer y=int[1] --launch 'client(y, 40, 6)' --least-depths --print y
// out: requests = 4
// out: replies = 1
// out: y = 1560
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int requests, replies;
kernel void client(global int *y, int n, int window) {
  for (int i = 0; i < n + window - 1; i++) {
    if (i < n) write_channel_intel(requests, i);
    if (i >= window - 1) *y += read_channel_intel(replies);
  }
}
__attribute__((autorun, max_global_work_dim(0)))
kernel void server(void) { write_channel_intel(replies, 2 * read_channel_intel(requests)); }

// Autorun kernels that wait for each other fail the run, though no launch waits for them.
// run: --exact-depth --feed 'in=int[8]' --tap out --print out
// exit: 1
// says: 'split' waits to write 'early'
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int in, early, late, out;
__attribute__((autorun, max_global_work_dim(0)))
kernel void split(void) {
  for (int i = 0; i < 4; i++) write_channel_intel(early, read_channel_intel(in));
  write_channel_intel(late, 4);
}
__attribute__((autorun, max_global_work_dim(0)))
kernel void join(void) {
  for (int n = read_channel_intel(late); n > 0; n--) write_channel_intel(out, read_channel_intel(early));
}

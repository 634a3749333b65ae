// A kernel whose channel calls are all switched off by constants is an ordinary kernel.
// run: --buffer y=int[4] --buffer z=int[1] --launch 'mirror(y)@4/4' --launch 'source()|sink(z)' --print y --print z
// out: y = 11 9 7 5
// out: z = 6
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define TRACE 0
typedef struct { int4 lanes; int count; } packet;
channel int numbers;
channel packet packets;
int doubled(int v, bool sends) {
  if (sends) write_channel_intel(numbers, v);
  return 2 * v;
}
kernel void mirror(global int *y) {
  local int cells[4];
  int i = get_local_id(0);
  cells[i] = doubled(i, false);
  if (TRACE) {
    bool valid;
    packet p = read_channel_nb_intel(packets, &valid);
    if (!write_channel_nb_intel(packets, p)) doubled(read_channel_intel(packets).count, true);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  y[i] = cells[3 - i] + sizeof(read_channel_intel(numbers)) + (TRACE ? read_channel_intel(numbers) : 1);
}
kernel void source() { doubled(6, true); }
kernel void sink(global int *z) { z[0] = read_channel_intel(numbers); }

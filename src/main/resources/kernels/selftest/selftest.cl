// The kernels of `sluice selftest`. For a board, compile this file, and keep it beside the binary.

// Set this to 1 for an Intel board whose support package has host pipes.
#define HOST_PIPES 0

kernel void scramble(global uint *to, global const uint *from, uint seed) {
  size_t i = get_global_id(0);
  to[i] = 31 * to[i] + from[i] + seed;
}

__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void mirror(global uint *values) {
  local uint tile[16];
  tile[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = tile[15 - get_local_id(0)];
}

kernel void prints(global uint *value, int aloud) {
  if (aloud) printf("%u\n", *value);
  *value += 1;
}

#ifdef __xilinx__
pipe uint stream __attribute__((xcl_reqd_pipe_depth(512)));
#define SEND(value) write_pipe_block(stream, &value)
#define RECEIVE(value) read_pipe_block(stream, &value)
#else
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint stream __attribute__((depth(512)));
#define SEND(value) write_channel_intel(stream, value)
#define RECEIVE(value) value = read_channel_intel(stream)
#endif

__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void feed(global const uint *from, int count) {
  for (int i = 0; i < count; i++) {
    uint value = from[i];
    SEND(value);
  }
}

__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void accumulate(global uint *to, int count) {
  uint sum = 0;
  for (int i = 0; i < count; i++) {
    uint value;
    RECEIVE(value);
    sum = 3 * sum + value;
    to[i] = sum;
  }
}

#if HOST_PIPES
#pragma OPENCL EXTENSION cl_intel_fpga_host_pipe : enable
kernel void echo(__attribute__((intel_host_accessible, blocking)) read_only pipe ulong4 in,
                 __attribute__((intel_host_accessible, blocking)) write_only pipe ulong4 out, int count) {
  for (int i = 0; i < count; i++) {
    ulong4 packet;
    read_pipe(in, &packet);
    packet += 1;
    write_pipe(out, &packet);
  }
}
#endif

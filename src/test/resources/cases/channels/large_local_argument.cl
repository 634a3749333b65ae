// Local memory that is an argument may be larger than the device's, as on an FPGA.
// run: --buffer y=int[2] --explain --launch 'feed(local[64])@512/64 | take(y, 0, 512)'
// run: --launch 'feed(local[2000000])@512/64 | take(y, 1, 512)' --print y
// out: y = 44258816 44258816
// says: its work-groups run side by side
// needs: SPEED
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(local int *given) {
  local int own[64];
  int id = get_local_id(0);
  own[id] = get_group_id(0) * 64;
  given[id] = id;
  barrier(CLK_LOCAL_MEM_FENCE);
  write_channel_intel(link, own[63 - id] + given[63 - id]);
}
kernel void take(global int *y, int at, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += i * read_channel_intel(link);
  y[at] = sum;
}

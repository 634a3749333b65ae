// A port has one name for both directions, and a cable leads from each port to the other.
// run: --join east=west --join west=east --buffer y=int[3] --launch 'ask(y) | answer()' --print y
// out: y = 10 20 30
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int west_in __attribute__((io("west")));
channel int west_out __attribute__((io("west")));

kernel void answer(void) {
  for (int i = 0; i < 3; i++) write_channel_intel(west_out, 10 * read_channel_intel(west_in));
}

channel int east_in __attribute__((io("east")));
channel int east_out __attribute__((io("east")));

kernel void ask(global int *y) {
  for (int i = 0; i < 3; i++) {
    write_channel_intel(east_out, i + 1);
    mem_fence(CLK_CHANNEL_MEM_FENCE);
    y[i] = read_channel_intel(east_in);
  }
}

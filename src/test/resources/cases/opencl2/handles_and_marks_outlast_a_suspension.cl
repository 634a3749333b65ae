// run: --buffer y=int[8] --launch 'wait(y)@1' --launch 'feed() | take(y)' --print y
// out: y = 1 2 3 4 5 1 6 7
// Samplers and events cannot be saved as numbers, and a pointer that is only a mark lies in no buffer.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;

int with(sampler_t s, int value) { return value; }

int next(sampler_t s) { return with(s, read_channel_intel(c)); }

event_t same(event_t e) { return e; }

kernel void wait(global int *y) {
  const sampler_t nearest = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  global int *none = y[0] ? y : (global int *)-1;
  local int t[4];
  for (int i = 0; i < 4; i++) t[i] = i + 1;
  grid_barrier();
  event_t copies[2][2];
  copies[1][0] = same(async_work_group_copy(y, t, 2, 0));
  copies[1][1] = async_work_group_copy(y + 2, t + 2, 2, 0);
  wait_group_events(2, copies[1]);
  y[4] = with(nearest, 5);
  y[5] = none == (global int *)-1;
}

kernel void feed() {
  write_channel_intel(c, 6);
  write_channel_intel(c, 7);
}

kernel void take(global int *y) {
  const sampler_t nearest = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  y[6] = next(nearest);
  y[7] = next(CLK_ADDRESS_NONE | CLK_FILTER_LINEAR);
}

// The arguments of an asynchronous copy have effects, and its events are cast and pointed to.
// run: --buffer x=int:1,2,3,4,5,6,7,8 --buffer y=int[8] --launch 'feed(x)@4/4 | drain(y)' --print y
// out: y = 1 2 3 4 5 6 7 8
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
void await(event_t *events, int count) { wait_group_events(count, events); }
kernel void feed(global const int *x) {
  local int tile[4];
  event_t events[2];
  for (int k = 0, next = 0; k < 2; k++) {
    event_t none = (event_t)0;
    events[k] = async_work_group_copy(&tile[0], x + 4 * next++, 4, none);
    await(events + k, 1);
    write_channel_intel(link, tile[get_local_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
kernel void drain(global int *y) { for (int i = 0; i < 8; i++) y[i] = read_channel_intel(link); }

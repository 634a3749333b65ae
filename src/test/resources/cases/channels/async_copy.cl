// An asynchronous copy, and a barrier in a helper, in an NDRange stage.
// run: --fallback always --buffer x=int:1,2,3,4,5,6,7,8 --buffer y=int[8] --launch 'k(x, y)@8/4 | s()' --print y
// out: y = 8 6 4 2 16 14 12 10
// fallbacks: auto
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int a, b;
void sync(void) { barrier(CLK_LOCAL_MEM_FENCE); }
int at(local int *t, int i) { return t[i]; }
kernel void k(global const int *x, global int *y) { local int t[4]; event_t e = async_work_group_copy(t, x + 4 * get_group_id(0), 4, 0); wait_group_events(1, &e);
 write_channel_intel(a, at(t, 3 - get_local_id(0))); int v = read_channel_intel(b); sync(); y[get_global_id(0)] = v; }
kernel void s(void) { for (int i = 0; i < 8; i++) write_channel_intel(b, 2 * read_channel_intel(a)); }

// A deadlock behind a polling autorun kernel is found while a timer runs.
// run: --timeout 20 --buffer y=int[4] --launch 'feed(3) | drain(y, 4)'
// exit: 1
// says: deadlock
// needs: SPEED
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int a, b; channel ulong ticks;
__attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void timer() { ulong t = 0; while (1) write_channel_nb_intel(ticks, t++); }
__attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void relay() { while (1) { bool ok; int v = read_channel_nb_intel(a, &ok); if (ok) write_channel_intel(b, v + 10); } }
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(a, i); }
kernel void drain(global int *y, int n) { read_channel_intel(ticks); for (int i = 0; i < n; i++) y[i] = read_channel_intel(b); }

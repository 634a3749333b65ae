// Only the low ten bits of 1023 count, also in a copy of a struct and after an asynchronous copy.
// run: --buffer x=short:1023 --buffer y=int[4] --launch 'k(x, x, y)@1/1' --print y
// out: y = -1 -1 -1 -1
#include "ihc_apint.h"
typedef struct { int10_t value; } Sample;
kernel void k(global const short *x, global const short *same, global int *y) {
  local int10_t near[1];
  global const Sample *samples = (global const Sample *)x;
  Sample copy = samples[0];
  event_t done = async_work_group_copy((local short *)near, same, 1, 0);
  wait_group_events(1, &done);
  y[0] = samples[0].value;
  y[1] = copy.value;
  y[2] = near[0];
  int first = 0;
  y[3] = first[(global const int10_t *)x];
}

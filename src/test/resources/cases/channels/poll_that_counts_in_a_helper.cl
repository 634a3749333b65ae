// A stage that polls is not stuck while a helper changes a buffer through a pointer in a struct.
// run: --unchecked --buffer y=int[1] --launch 'count(y) | answer()' --print y
// out: y = 20000000
// fallbacks: always
// needs: SPEED LONG_LOOPS
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int stop, done;
typedef struct { global int *total; } State;
void bump(State *state) { ++*state->total; }
kernel void count(global int *y) {
  State state = {y};
  bool stopped = false;
  while (!stopped && y[0] < 20000000) {
    read_channel_nb_intel(stop, &stopped);
    bump(&state);
  }
  write_channel_intel(done, 1);
}
kernel void answer(void) { write_channel_nb_intel(stop, read_channel_intel(done)); }

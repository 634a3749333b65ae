// With relaxed arithmetic the planner may round otherwise than the chunks, so no plan may depend on a float.
// needs: SPEED
// fallbacks: always
// run: --options=-cl-unsafe-math-optimizations --buffer y=int[1] --launch 'feed(25000) | pick(y, 0.25, 100000)' --print y --explain
// out: y = 312487500
// says: the data decides when it reads 'link'
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
kernel void pick(global int *y, float step, int n) {
  int sum = 0;
  float phase = 0;
  for (int i = 0; i < n; i++) {
    phase += step;
    if (phase >= 1) {
      phase -= 1;
      sum += read_channel_intel(link);
    }
  }
  y[0] = sum;
}

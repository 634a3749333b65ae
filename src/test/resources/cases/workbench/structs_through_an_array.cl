// Feeds and taps take structs, vectors and elements of channel arrays, and an autorun kernel needs no launch.
// run: --feed in=Sample:1,0.5,2,1.5 --feed 'gains[1]=float:1,2,3,4' --tap out --tap 'gains[1]' --print out --print 'gains[1]'
// needs: SPEED
// out: out = 2 2.5 3 8.5
// out: gains[1] = 1 2 3 4
// silent:
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { uchar tag; float value; } Sample;
channel Sample in __attribute__((io("eth"))), out;
channel float2 gains[2];
__attribute__((autorun, max_global_work_dim(0)))
kernel void apply(void) {
  Sample sample = read_channel_intel(in);
  float2 gain = read_channel_intel(gains[1]);
  sample.tag++;
  sample.value = sample.value * gain.x + gain.y;
  write_channel_intel(out, sample);
}

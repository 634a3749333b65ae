#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef struct { float lane[4]; } Beat;
channel Beat out __attribute__((io("out")));
kernel void scale(global const float *restrict x, float gain) {
  for (int i = 0; i < 1000; i++) {
    Beat beat;
#pragma unroll
    for (int k = 0; k < 4; k++) beat.lane[k] = fabs(x[4 * i + k + 1]) * gain - sqrt(x[4 * i + k]);
    write_channel_intel(out, beat);
  }
}

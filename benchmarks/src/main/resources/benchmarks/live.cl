// Four stages: an offset, a filter of 32 taps, a gain that a control channel sets, and a limiter.
// With LIVE they never end, and the host feeds and drains them. Otherwise they work on a buffer of COUNT samples.
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define TAPS 32

#if LIVE
channel float samples __attribute__((io("samples"))) __attribute__((depth(64)));
channel float gains __attribute__((io("gains")));
channel float results __attribute__((io("results"))) __attribute__((depth(64)));
#define EACH_SAMPLE for (;;)
#define SOURCE void
#define TARGET void
#define TAKE() read_channel_intel(samples)
#define GIVE(value) write_channel_intel(results, value)
#else
channel float gains;
#define EACH_SAMPLE for (int i = 0; i < COUNT; i++)
#define SOURCE global const float *restrict x
#define TARGET global float *restrict y
#define TAKE() x[i]
#define GIVE(value) y[i] = value
kernel void command(float gain) { write_channel_intel(gains, gain); }
#endif

channel float centred __attribute__((depth(64)));
channel float filtered __attribute__((depth(64)));
channel float amplified __attribute__((depth(64)));

kernel void centre(SOURCE) {
  EACH_SAMPLE write_channel_intel(centred, TAKE() - 0.5f);
}

kernel void filter(void) {
  float line[TAPS] = {0};
  EACH_SAMPLE {
#pragma unroll
    for (int k = TAPS - 1; k > 0; k--) line[k] = line[k - 1];
    line[0] = read_channel_intel(centred);
    float sum = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++) sum += (k + 1) / 512.0f * line[k];
    write_channel_intel(filtered, sum);
  }
}

kernel void amplify(void) {
  float gain = 4;
  EACH_SAMPLE {
    float value = read_channel_intel(filtered);
#if CONTROL
    bool arrived;
    float wanted = read_channel_nb_intel(gains, &arrived);
    if (arrived) gain = wanted;
#endif
    write_channel_intel(amplified, gain * value);
  }
}

kernel void limit(TARGET) {
  EACH_SAMPLE {
    float value = read_channel_intel(amplified);
    GIVE(value > 0.5f ? 0.5f : value < -0.5f ? -0.5f : value);
  }
}

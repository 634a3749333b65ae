// A sound passes four stages that never end. The host writes its samples, reads the results, and sets the gain meanwhile.
// It defines TAPS, COEFFICIENTS, and TRACKS: the number of samples in a frame, which is 2 for stereo.
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel short samples __attribute__((io("samples"))) __attribute__((depth(64)));
channel float gains __attribute__((io("gains")));
channel short results __attribute__((io("results"))) __attribute__((depth(64)));

channel float widened __attribute__((depth(64)));
channel float filtered __attribute__((depth(64)));
channel float amplified __attribute__((depth(64)));

constant float coefficients[TAPS] = {COEFFICIENTS};

kernel void widen(void) {
  for (;;) write_channel_intel(widened, (float)read_channel_intel(samples));
}

// The tracks take turns, so the samples of one lie TRACKS apart.
kernel void filter(void) {
  float line[TAPS * TRACKS] = {0};
  for (;;) {
#pragma unroll
    for (int k = TAPS * TRACKS - 1; k > 0; k--) line[k] = line[k - 1];
    line[0] = read_channel_intel(widened);
    float sum = 0;
#pragma unroll
    for (int k = 0; k < TAPS; k++) sum += coefficients[k] * line[k * TRACKS];
    write_channel_intel(filtered, sum);
  }
}

// It polls after it has the sample, so a command counts from the first sample that was written after it.
kernel void amplify(void) {
  for (float gain = 1;;) {
    float value = read_channel_intel(filtered);
    bool arrived;
    float wanted = read_channel_nb_intel(gains, &arrived);
    if (arrived) gain = wanted;
    write_channel_intel(amplified, gain * value);
  }
}

kernel void narrow(void) {
  for (;;) write_channel_intel(results, convert_short_sat_rte(read_channel_intel(amplified)));
}

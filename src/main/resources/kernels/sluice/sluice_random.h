// Random numbers without state: the same seed and index always give the same number.
// The generator is Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
#ifndef SLUICE_RANDOM_H
#define SLUICE_RANDOM_H

uint4 philox4x32(uint4 counter, uint2 key) {
#pragma unroll
  for (int step = 0; step < 10; step++) {
    ulong first = 0xD2511F53UL * counter.x, second = 0xCD9E8D57UL * counter.z;
    counter = (uint4)((uint)(second >> 32) ^ counter.y ^ key.x, (uint)second,
                      (uint)(first >> 32) ^ counter.w ^ key.y, (uint)first);
    key += (uint2)(0x9E3779B9U, 0xBB67AE85U);
  }
  return counter;
}

// 128 random bits. All the functions below start from these, so give each draw an index of its own.
uint4 random_bits4(ulong seed, ulong index) {
  return philox4x32((uint4)((uint)index, (uint)(index >> 32), 0, 0), (uint2)((uint)seed, (uint)(seed >> 32)));
}

// At least 0, and less than 1.
float4 random_uniform4(ulong seed, ulong index) {
  return convert_float4(random_bits4(seed, index) >> 8) * 0x1p-24f;
}

float random_uniform(ulong seed, ulong index) { return random_uniform4(seed, index).x; }

// Mean 0 and variance 1, by the Box-Muller transform. The half keeps the logarithm from 0.
float4 random_normal4(ulong seed, ulong index) {
  uint4 bits = random_bits4(seed, index);
  float2 radius = sqrt(fabs(2 * log((convert_float2(bits.xz) + 0.5f) * 0x1p-32f)));
  float2 angle = convert_float2(bits.yw >> 8) * (0x1p-23f * M_PI_F);
  float2 along = radius * cos(angle), across = radius * sin(angle);
  return (float4)(along.x, across.x, along.y, across.y);
}

float random_normal(ulong seed, ulong index) {
  uint4 bits = random_bits4(seed, index);
  return sqrt(fabs(2 * log(((float)bits.x + 0.5f) * 0x1p-32f))) * cos((float)(bits.y >> 8) * (0x1p-23f * M_PI_F));
}

#endif

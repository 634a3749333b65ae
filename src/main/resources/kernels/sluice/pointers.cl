// A pointer that outlives a launch: the number of the buffer that it lies in, and an offset of 56 bits.
// bases[0] is 0, and stands for null and for what lies in no buffer.
// A small negative number, which a program may use as a mark, stays as it is.

ulong sluice_pack(ulong address, const ulong *bases, int count) {
  if (address > ~0xFFFFUL) return address;
  int nearest = 0;
  for (int i = 1; i < count; i++) {
    if (bases[i] <= address && bases[i] > bases[nearest]) nearest = i;
  }
  return (ulong)nearest << 56 | ((address - bases[nearest]) & 0xFFFFFFFFFFFFFFUL);
}

ulong sluice_unpack(ulong packed, const ulong *bases, int count) {
  if (packed > ~0xFFFFUL) return packed;
  uint base = packed >> 56;
  return (base < count ? bases[base] : 0) + (packed & 0xFFFFFFFFFFFFFFUL);
}

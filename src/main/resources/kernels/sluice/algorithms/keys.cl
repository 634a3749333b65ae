// Keys as unsigned words K. The includer says whether they are floats or signed, and the direction.
#define SIGN ((K)((K)1 << (8 * KEY_BYTES - 1)))
#define STARTS_RUN(at) ((at) == 0 || ranked(keys[at]) != ranked(keys[(at) - 1]))

// Returns a word that is smaller for a key that comes earlier.
K ranked(K key) {
  K flip = DESCENDING ? (K)~(K)0 : 0;
#if defined(FLOAT_INFINITY)
  return (K)(key & ~SIGN) > FLOAT_INFINITY ? (K)~(K)0 : (K)((key & SIGN ? (K)~key : (K)(key | SIGN)) ^ flip);
#elif defined(SIGNED)
  return key ^ SIGN ^ flip;
#else
  return key ^ flip;
#endif
}

// The function NAME: an atomic UPDATE of a float or double T in SPACE. It compares bits, so that NaN cannot make it spin.
#define JOIN(a, b) a##b
#define AS(type) JOIN(as_, type)
#define ADD(a, b) ((a) + (b))
#define SUB(a, b) ((a) - (b))
#define MIN fmin
#define MAX fmax
#if BYTES == 4
#define BITS uint
#define SWAP atomic_cmpxchg
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define BITS ulong
#define SWAP atom_cmpxchg
#endif

#if HAS_INSTRUCTION
T INSTRUCTION(volatile global T *object, T value);

T NAME(volatile global T *object, T value) { return INSTRUCTION(object, UPDATE((T)-0.0f, value)); }
#else
T NAME(volatile SPACE T *object, T value) {
  volatile SPACE BITS *bits = (volatile SPACE BITS *)object;
  BITS seen = SWAP(bits, (BITS)0, (BITS)0);
  for (;;) {
    BITS next = AS(BITS)(UPDATE(AS(T)(seen), value));
    if (next == seen) break;
    BITS before = SWAP(bits, seen, next);
    if (before == seen) break;
    seen = before;
  }
  return AS(T)(seen);
}
#endif

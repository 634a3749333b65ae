// C11 atomics on the type T, from those of OpenCL 1.2 on BITS, an integer of the same size.
// `ordered` is false for memory_order_relaxed.
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#define OURS(name) NAMED(sluice_atomic_##name##_, T)
#define THEIRS(name) NAMED(PREFIX, name)
#define AS(type) NAMED(as_, type)
#define RAW ((volatile BITS *)object)
// NVIDIA's mem_fence reaches one work-group, and its read_mem_fence the whole device.
#define FENCE                                                  \
  if (ordered) {                                               \
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);     \
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);                      \
  }
#define UPDATE(name, call)                                     \
  T OURS(name)(volatile T *object, T value, bool ordered) {    \
    FENCE                                                      \
    T before = AS(T)(call(RAW, AS(BITS)(value)));              \
    FENCE                                                      \
    return before;                                             \
  }

UPDATE(exchange, THEIRS(xchg))
UPDATE(load, THEIRS(add))
#if INTEGRAL
UPDATE(fetch_add, THEIRS(add))
UPDATE(fetch_sub, THEIRS(sub))
UPDATE(fetch_or, THEIRS(or))
UPDATE(fetch_xor, THEIRS(xor))
UPDATE(fetch_and, THEIRS(and))
UPDATE(fetch_min, THEIRS(min))
UPDATE(fetch_max, THEIRS(max))
#else
// A later pass gives these functions to floats.
#define ON_FLOATS(name)                                                \
  T OURS(fetch_##name)(volatile T *object, T value, bool ordered) {    \
    FENCE                                                              \
    T before = atomic_##name(object, value);                           \
    FENCE                                                              \
    return before;                                                     \
  }
ON_FLOATS(add)
ON_FLOATS(sub)
ON_FLOATS(min)
ON_FLOATS(max)
#endif

bool OURS(compare_exchange)(volatile T *object, T *expected, T value, bool ordered) {
  FENCE
  BITS wanted = AS(BITS)(*expected);
  BITS before = THEIRS(cmpxchg)(RAW, wanted, AS(BITS)(value));
  FENCE
  if (before != wanted) *expected = AS(T)(before);
  return before == wanted;
}

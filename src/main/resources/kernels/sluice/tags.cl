// A pointer whose space is known only at run time is kept as a global pointer. Its top two bits are 01 for local
// memory and 10 for private memory; no true address has those. Null is null in every space.
// The volatile keeps the address of a local variable out of constant expressions, which crash PoCL 3.1's compiler.
#define SPACE(space, tag)                                                                            \
  bool sluice_is_##space(const volatile global void *p) { return (ulong)p >> 62 == tag; }            \
  global void *sluice_from_##space(const volatile space void *p) {                                   \
    volatile ulong address = (ulong)p;                                                               \
    return (global void *)(p ? address | tag << 62 : 0);                                             \
  }                                                                                                  \
  space void *sluice_as_##space(const volatile global void *p) {                                     \
    return p ? (space void *)((ulong)p << 2 >> 2) : (space void *)0;                                 \
  }

SPACE(local, 1UL)
SPACE(private, 2UL)

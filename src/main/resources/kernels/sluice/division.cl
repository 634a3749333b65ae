// Division of the integer type T that cannot trap. LEAST is its smallest value.
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#if SIGNED
#define TRAPS(a, b) ((b == (T)0) | ((b == (T)-1) & (a == (T)LEAST)))
#else
#define TRAPS(a, b) (b == (T)0)
#endif

T NAMED(sluice_divide_, T)(T a, T b) { return a / (TRAPS(a, b) ? (T)1 : b); }

T NAMED(sluice_remainder_, T)(T a, T b) { return a % (TRAPS(a, b) ? (T)1 : b); }

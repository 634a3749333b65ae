// Makes scan.cl, over flags, store the flagged elements one after another.
#define OUTPUTS global OUT *out
#define RESULT(before, after) ((after) != (before) ? (after) : 0)
#define STORE(at, place) if (place) PUT(out, (place) - 1, ELEMENT(at))

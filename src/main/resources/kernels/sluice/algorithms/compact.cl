// Makes scan.cl, over flags, store the flagged elements one after another.
#define OUTPUTS ulong room, global OUT *out
#define RESULT(before, after) ((after) != (before) ? (after) : 0)
#define STORE(at, place) if ((place) && (place) <= room) PUT(out, (place) - 1, ELEMENT(at))

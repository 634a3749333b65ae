// The parts of a loop that ends by a flag. The host enqueues rounds ahead, and they do nothing once `stop` is set.

// Runs after each round, so that a round which sets the flag still runs to its end. It counts the rounds, too.
typedef struct { int stop; ulong rounds; } progress;

kernel void latch(global const int *flags, ulong index, global progress *loop) {
  if (loop->stop) return;
  loop->rounds++;
  loop->stop = flags[index] != 0;
}

kernel void copy(global uchar *to, ulong toOffset, global const uchar *from, ulong fromOffset, ulong bytes, global const int *stop) {
  size_t i = get_global_id(0);
  if (!*stop && i < bytes) to[toOffset + i] = from[fromOffset + i];
}

typedef struct { uchar bytes[128]; } pattern;

kernel void fill(global uchar *to, ulong offset, pattern repeated, ulong bytes, global const int *stop) {
  size_t i = get_global_id(0);
  if (!*stop && i < bytes) to[offset + i] = repeated.bytes[i % 128];
}

typedef struct { global uint *target; } Link;

kernel void keep(global uint *target, global ulong *link) { ((global Link *)link)->target = target; }

// It takes a while, so that a command which does not wait for it shows.
kernel void poke(global const ulong *link, uint k) {
  global volatile uint *target = ((global const Link *)link)->target;
  for (int i = 0; i < 4096; i++) target[0] += k;
}

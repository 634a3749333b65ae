// A shift other than 0 reads past the end of x, which checked mode must catch.
kernel void scale(global const uint *x, global uint *y, uint k, int shift) {
  size_t i = get_global_id(0);
  y[i] = k * x[i + shift] + 1;
}

kernel void accumulate(global const uint *x, global uint *y) {
  size_t i = get_global_id(0);
  y[i] = 3 * y[i] + x[i];
}

kernel void set(global uint *y, uint k) { y[get_global_id(0)] = k + get_global_id(0); }

// Counts, and sets a flag at each fourth count.
kernel void tick(global uint *counter) { counter[1] = ++counter[0] % 4 == 0; }

// Only the front end sees this. It has the everyday parts of the language, so that their classes get loaded.
#define AT(i) (2 * (i) + 1)
#if AT(0) > 0
typedef struct { float x[2]; } Pair;
#endif

float helper(global const Pair *pairs, size_t i) { return i < 4 ? sqrt(pairs[i].x[0]) / 2.0f : -1.0f; }

kernel void warm_up(global const Pair *pairs, global float *y, int n) {
  local float tile[16];
  size_t i = get_global_id(0);
  tile[get_local_id(0)] = helper(pairs, i);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < n && k != 16; k++) {
    if (k % n) y[AT(i)] += (float)k * tile[k] + y[AT(i) - 1];
  }
}

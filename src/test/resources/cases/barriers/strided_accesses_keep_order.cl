// A vectoriser must not join strided accesses across a store to the same place.
// run: --buffer a=int[64] --buffer b=int[32] --buffer c=int[32] --launch 'pairs(a, 0)@32/32' --launch 'loaded(b, 0)@32/32' --launch 'stored(c, 0)@32/32' --print a --print b --print c
// out: a = 0 0 1 3 2 6 3 9 4 12 5 15 6 18 7 21 8 24 9 27 10 30 11 33 12 36 13 39 14 42 15 45 16 48 17 51 18 54 19 57 20 60 21 63 22 66 23 69 24 72 25 75 26 78 27 81 28 84 29 87 30 90 31 93
// out: b = 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38
// out: c = 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42
// The values come from Intel's CPU runtime.
// needs: SOUND_COMPILER
kernel void pairs(global int *y, int k) {
  size_t i = get_global_id(0);
  int odd = y[2 * i + 1];
  y[2 * i + k] = i + odd;
  y[2 * i + 1] = y[2 * i] * 3;
}

kernel void loaded(global int *y, int k) {
  int own[2] = {1, 2};
  own[k + 1] = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  own[k] = own[1] + 7;
  y[get_global_id(0)] = own[0];
}

kernel void stored(global int *y, int k) {
  int own[2] = {1, 2};
  own[k] = 3;
  barrier(CLK_LOCAL_MEM_FENCE);
  own[0] = get_local_id(0);
  own[k] += 7;
  own[1] = 4;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = own[0] + own[k + 1];
}

kernel void relax(global float *now, global float *next, int side, int steps) {
  int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  for (int step = 0; step < steps; step++) {
    next[i] = 0.2f * (now[i] + now[i - 1] + now[i + 1] + now[i - side] + now[i + side]);
    grid_barrier();
    global float *was = now;
    now = next;
    next = was;
  }
}

// Hand-written NDRange kernels.
kernel void relax(global const float *now, global float *next, int side) {
  int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  next[i] = 0.2f * (now[i] + now[i - 1] + now[i + 1] + now[i - side] + now[i + side]);
}

kernel void visit(global float *y, int node) { y[node] = node; }

kernel void step_towards(global float *y, global const float *x, int step) {
  size_t i = get_global_id(0);
  y[i] = 0.5f * y[i] + x[i] * step;
}

kernel void count_up(global float *y, int rounds) {
  float value = y[get_global_id(0)];
  for (int i = 0; i < rounds; i++) value += 1.0f;
  y[get_global_id(0)] = value;
}

kernel void count_from(global const float *x, global float *y, int rounds) {
  float value = x[get_global_id(0)];
  for (int i = 0; i < rounds; i++) value += 1.0f;
  y[get_global_id(0)] = value;
}

kernel void score(global const float *x, global float *y) {
  float value = x[get_global_id(0)];
  y[get_global_id(0)] = log(1 + exp(value)) * sin(value);
}

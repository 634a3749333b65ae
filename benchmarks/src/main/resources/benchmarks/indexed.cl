// Kernels whose indexes come from data, so that no launch can do without their checks.
kernel void gather(global const float *x, global const int *at, global float *y) {
  size_t i = get_global_id(0);
  y[i] = 2 * x[at[i]] + 1;
}

kernel void sparse(global const int *starts, global const int *columns, global const float *values,
                   global const float *x, global float *y) {
  int row = get_global_id(0);
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

kernel void histogram(global const int *keys, global int *bins) { atomic_inc(&bins[keys[get_global_id(0)]]); }

// Arithmetic that a CPU's driver makes vectors of, after one look into a small table.
kernel void lookup(global const float *x, global const int *at, global float *y) {
  size_t i = get_global_id(0);
  float v = x[at[i]];
  float rising = v * (0.9f + v * (0.8f + v * (0.7f + v * (0.6f + v * (0.5f + v * (0.4f + v * 0.3f))))));
  float falling = 1 + v * (0.1f - v * (0.2f - v * (0.3f - v * (0.4f - v * (0.5f - v * 0.6f)))));
  y[i] = sqrt(rising / falling);
}

// Its checks depend on an argument that changes with each launch.
kernel void window(global float *y, global const float *x, int from) {
  y[get_global_id(0)] += x[from + get_global_id(0)];
}

// y = A x, for a matrix in compressed rows.
kernel void multiply(global const int *starts, global const int *columns, global const float *values,
                     global const float *x, global float *y) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; at++) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

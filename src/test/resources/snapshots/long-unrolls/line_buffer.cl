kernel void rows(global int *y, int n) {
  int lines[3][2048];
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int r = 0; r < 3; r++) {
#pragma unroll
      for (int k = 0; k < 2047; k++) lines[r][k] = lines[r][k + 1];
      lines[r][2047] = i;
    }
    y[i] = lines[1][7];
  }
}

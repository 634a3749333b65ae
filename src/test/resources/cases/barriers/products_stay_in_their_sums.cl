// (1 + 2^-12)^2 - 1 differs between one rounding and two. Each sum below must round as the plain one does.
// run: --buffer x=float:1.000244140625,-1 --buffer y=float:-1,-1,-1,-1,-1,0,0 --buffer z=int[7] --launch 'sums(x, y, z)@1' --print z
// out: z = 1 1 1 1 1 1 1
float second(global const float *x) {
  grid_barrier();
  return x[1];
}
kernel void sums(global const float *x, global float *y, global int *z) {
  float a = x[0];
  int k = 0;
  y[0] += a * x[0];
  y[1] += (float)(a * x[0]);
  y[2] += +(a * x[0]);
  y[3] += (k++, a * x[0]);
  y[4] += 1 ? a * x[0] : 0;
  y[5] = a * a + second(x);
  y[6] = a * a + x[k];
  for (int i = 0; i < 7; i++) z[i] = y[i] == y[0];
}

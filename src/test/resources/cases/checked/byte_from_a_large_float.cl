// Whatever byte a float that is too large becomes, it is a good index into 256 counts.
// run: --buffer x=float:300,1000,40000,7 --buffer counts=int[256] --buffer y=int[1] --launch 'count(x, counts)@4' --launch 'total(counts, y)@1' --print y
// out: y = 4
// undefined:
kernel void count(global const float *x, global int *counts) {
  uchar bin = x[get_global_id(0)];
  atomic_inc(&counts[bin]);
}
kernel void total(global const int *counts, global int *y) { for (int i = 0; i < 256; i++) y[0] += counts[i]; }

// Beside a vector, true is 1 in each lane. A cast to the vector's type would make it -1.
// run: --buffer x=long4:1,1,2,1 --buffer y=long4[2] --launch 'divide(x, y)@1' --print y
// out: y = 1 1 0 1 0 0 1 0
kernel void divide(global const long4 *x, global long4 *y) {
  bool yes = x[0].x > 0;
  y[0] = yes / x[0];
  y[1] = yes % x[0];
}

// Source that Sluice cannot parse goes to the driver, which gives the signature.
// run: --buffer y=int[2] --launch 'fill(y, 3)@2' --print y
// out: y = 3 4
kernel void fill(global int *y, int from) {
  switch (from) {
    case 1 ... 5: y[get_global_id(0)] = from + get_global_id(0);
  }
}

// A jump passes the declarations of variables that a loop then sets.
// run: --buffer y=int[4] --launch 'feed(100, 3) | delay(y, 100, 3)' --print y
// out: y = 168 171 174 177
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void feed(int n, int m) { for (int i = 0; i < n; i++) write_channel_intel(link, i); }
kernel void delay(global int *y, int n, int m) {
  int line[41] = {0};
  for (int i = 0; i < n; i++) {
    for (int k = 40; k > 0; k--) line[k] = line[k - 1];
    int x = read_channel_intel(link);
    switch (m) {
      case 0:
        line[0] = x;
        int sum;
        break;
      default:
        for (int k = 0; k < m; k++) sum = k == 0 ? x : sum + x;
        line[0] = sum;
    }
    if (i >= n - 4) y[i - (n - 4)] = line[40];
  }
}

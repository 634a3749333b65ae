// Each row starts its sum anew, but ends by sending the sum of the row before, also of the last launch.
// run: --buffer y=int[3] --launch '2*{feed(3) | take(y, 3)}' --print y
// out: y = 820 820 820
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int heads, terms, results;
kernel void feed(int rows) {
  for (int i = 0; i < rows; i++) {
    write_channel_intel(heads, i);
    for (int j = 0; j < 40; j++) write_channel_intel(terms, j + 1);
  }
}
__attribute__((max_global_work_dim(0))) __attribute__((autorun))
kernel void add() {
  int sum = 0;
  while (1) {
    read_channel_intel(heads);
    int before = sum;
    for (int j = 0; j < 40; j++) {
      int term = read_channel_intel(terms);
      sum = j == 0 ? term : sum + term;
      write_channel_intel(results, j == 39 ? before : term);
    }
  }
}
kernel void take(global int *y, int rows) {
  for (int i = 0; i < rows * 40; i++) {
    int result = read_channel_intel(results);
    if (i % 40 == 39) y[i / 40] = result;
  }
}

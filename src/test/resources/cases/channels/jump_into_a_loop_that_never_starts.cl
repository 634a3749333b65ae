// A jump reaches the calls in a loop whose condition is false from the start.
// run: --buffer y=int[1] --launch 'source(3)|sink(y)' --print y
// out: y = 5
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;
kernel void source(int n) {
  if (n) goto in;
  for (int i = 0; i < 0; i++) {
  in:
    write_channel_intel(c, 5);
    break;
  }
}
kernel void sink(global int *y) {
  switch (y[0]) {
    case 1:
      while (0) {
        case 0: y[0] = read_channel_intel(c);
      }
  }
}

// run: --buffer y=int[2] --launch 'answer(2)' --launch 'ask(y)' --print y
// out: y = 2 75
// 'kept' holds its value while the stage waits at a place before its declaration.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int questions, answers;
kernel void answer(int n) {
  for (int i = 1; i <= n; i++) write_channel_intel(answers, read_channel_intel(questions) + i);
}
int next(void) {
  write_channel_intel(questions, 0);
  return read_channel_intel(answers);
}
kernel void ask(global int *y) {
  goto first;
second:
  y[0] = next();
  goto third;
first:;
  int kept = next() * 5 + 70;
  goto second;
third:
  y[1] = kept;
}

// A call that a constant keeps from running does not make its kernel a second reader of the channel.
// run: --buffer y=int[1] --buffer z=int[1] --launch 'first()|second()|third(y)' --launch 'apart(z)' --print y --print z
// out: y = 2200
// out: z = 4
// silent:
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int p, q;
int by_case(int i) {
  switch (i) {
    default: return read_channel_intel(q);
    case 7:
    case 0: return read_channel_intel(p);
  }
}
int by_choice(int i) { return i ? read_channel_intel(q) : read_channel_intel(p); }
int by_return(int i) {
  if (i == 0) return read_channel_intel(p);
  return read_channel_intel(q);
}
int by_operator(int i) {
  int v = 0;
  (void)(i && (v = read_channel_intel(q)));
  (void)(i || (v = read_channel_intel(p)));
  return v;
}
int all_ways(int i) { return by_case(i) + by_choice(i) + by_return(i) + by_operator(i); }
kernel void first() {
  for (int i = 0; i < 400; i++) write_channel_intel(p, i % 4 + sizeof(read_channel_intel(q)));
}
kernel void second() {
  for (int i = 0; i < 100; i++) write_channel_intel(q, all_ways(0));
}
kernel void third(global int *y) {
  for (int i = 0; i < 25; i++) y[0] += all_ways(1);
}
kernel void apart(global int *z) { z[0] = sizeof(read_channel_intel(p)) + (0 ? read_channel_intel(q) : 0); }

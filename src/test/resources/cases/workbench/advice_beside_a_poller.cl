// The advice is the least depth also where a stage polls, and leaves out the channel that is only backed up.
// run: --exact-depth --buffer y=int[1] --launch 'count(1500) | send(1500) | receive(y)'
// exit: 1
// says: it finishes with depth(1500) on 'body'
// needs: SPEED
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int numbers, body, header;
kernel void count(int n) { for (int i = 0; i < n;) i += write_channel_nb_intel(numbers, i); }
kernel void send(int n) {
  for (int i = 0; i < n; i++) write_channel_intel(body, read_channel_intel(numbers));
  write_channel_intel(header, n);
}
kernel void receive(global int *y) {
  bool got = false;
  int n = 0;
  while (!got) n = read_channel_nb_intel(header, &got);
  while (n-- > 0) *y += read_channel_intel(body);
}

// A stage keeps arrays whose lengths come from strings.
// run: --buffer y=int[10] --launch 'send() | keep(y)' --print y
// out: y = 97 34 65 32 10 92 0 32 0 -1
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
kernel void send(void) {
  char text[] = "a\"\x41" " \12\\";
  char space[] = {" "};
  for (int i = 0; i < sizeof(text); i++) write_channel_intel(link, text[i]);
  for (int i = 0; i < sizeof(space); i++) write_channel_intel(link, space[i]);
  write_channel_intel(link, -1);
}
kernel void keep(global int *y) { for (int i = 0; i < 10; i++) y[i] = read_channel_intel(link); }

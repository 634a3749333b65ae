// The values are those of a C compiler.
// run: --buffer y=int[5] --launch 'give() | take(y)' --print y
// out: y = 1 -7 97 255 1
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
??=define L 5
channel int link;
kernel void give() ??<
  int t??(1??) = {1}; // This comment goes on??/
  t[0] = 2;
  write_channel_intel(link, t[0]);
  write_channel_intel(link, ??-((L ??! 2) ??' 1));
  write_channel_intel(link, L'a');
  write_channel_intel(link, L'\xff');
#if (1 > 0) << 32 == 4294967296 && !0 << 32 > 1 && 'a' << 32 > 'a'
  write_channel_intel(link, 1);
#else
  write_channel_intel(link, 0);
#endif
??>
kernel void take(global int *y) { for (int i = 0; i < 5; i++) y[i] = read_channel_intel(link); }

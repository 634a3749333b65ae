// A type means the same after it has moved to the top of the program.
// run: --buffer y=int[5] --launch 'give(1) | take(y)' --print y
// out: y = 8 6 6 2 12
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
enum { k = 8, w = 1 };
struct S { int a; };
int second(short w, __typeof__(w) v) { return sizeof(v); }
kernel void give(int n) {
  const int k = 3;
  long w = n;
  typedef char Sum[sizeof(w + w)];
  typedef char Product[k * (int)2.5f];
  constant char table[k * (int)2.5f] = {1};
  struct S;
  struct P { private struct S *p; };
  struct S { int a, b, c; };
  write_channel_intel(link, (int)sizeof(Sum));
  write_channel_intel(link, (int)sizeof(Product));
  write_channel_intel(link, (int)sizeof(table));
  write_channel_intel(link, second(1, 2));
  write_channel_intel(link, (int)sizeof(*((struct P){0}).p));
}
kernel void take(global int *y) { for (int i = 0; i < 5; i++) y[i] = read_channel_intel(link); }

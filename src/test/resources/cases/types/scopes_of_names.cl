// run: --buffer y=int[12] --launch 'feed(3) | keep(y, 12)' --print y
// out: y = 44 3 7 1 5 36 2 1 2 10 1 2
// Each name means what C says: an extern variable, a type that a condition or a parameter list defines, a variable
// with a type's name, and an overload for a field of a volatile struct.
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int c;

constant int level = 44;
extern constant int later[4];
enum { SIZE = 5 };
struct Row { int cells[9]; };

__attribute__((overloadable)) int kind(private int *p) { return 1; }
__attribute__((overloadable)) int kind(volatile private int *p) { return 2; }

int more(enum { SIZE = 7 } e) { return e + SIZE; }

kernel void feed(int n) {
  int level = n;
  {
    extern constant int level;
    write_channel_intel(c, level);
    write_channel_intel(c, n);
    write_channel_intel(c, later[level - 43]);
  }
  if (sizeof(enum { SIZE = 1 })) write_channel_intel(c, SIZE);
  write_channel_intel(c, SIZE);
  switch (sizeof(struct Row { char cells[3]; })) { default: break; }
  write_channel_intel(c, (int)sizeof(struct Row));
  volatile struct Row shared = {{0}};
  struct Row own = {{0, 0, 0, 2}};
  write_channel_intel(c, kind(&shared.cells[0]));
  write_channel_intel(c, kind(&own.cells[0]));
  int ulong = level;
  write_channel_intel(c, own.cells[ulong]);
  write_channel_intel(c, more(n));
  __typeof__((const int)n) plain = 0;
  write_channel_intel(c, kind(&plain));
  typedef int Pair[2];
  volatile Pair pair = {0};
  write_channel_intel(c, kind(pair));
}

constant int later[] = {6, 7};

kernel void keep(global int *y, int n) {
  for (int i = 0; i < n; i++) y[i] = read_channel_intel(c);
}

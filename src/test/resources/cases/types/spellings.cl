// Stages use the rarer corners of overloads, built-in functions, layouts and initialisers.
// run: --buffer x=int:3,300,-2000 --buffer a=long[24] --buffer c=long[9] --buffer d=long[21]
// run: --launch 'calls(x, 3) | keep_calls(a, 24)'
// run: --launch 'laid_out(x, 3) | keep_laid_out(c, 9)' --launch 'started(x, 3) | keep_started(d, 21)'
// run: --print a --print c --print d
// out: a = 12121 3 40003 10 30 12 12 4 12121 300 3010300 300 26 90300 1200 8 12121 -2000 -19992000 10 26 3998000 10 4
// out: c = 100705 76800 6 100705 76801 600 100705 76802 -4000
// out: d = 5 4 10 11 9 16 5 302 4 10 11 9 16 5 -1998 4 10 11 9 16 5
// The values come from PoCL, with an array in the place of each channel.
// needs: SOUND_COMPILER
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel long to_a, to_c, to_d;
#define KEEP(name, from) kernel void name(global long *y, int n) { for (int i = 0; i < n; i++) y[i] = read_channel_intel(from); }
#define OVERLOADED __attribute__((overloadable))

typedef struct { int low, high; } Span;
OVERLOADED int pick(int v) { return 1; }
OVERLOADED int pick(char v) { return 2; }
OVERLOADED int pick(float v) { return 3; }
OVERLOADED int pick(int2 v) { return 10 * pick(v.x) + pick((char)v.y); }
OVERLOADED void send(int v) { write_channel_intel(to_a, v); }
OVERLOADED void send(float v) { write_channel_intel(to_a, (long)(v * 4)); }
OVERLOADED int first(global const int *p) { return *p; }
OVERLOADED int first(const int *p) { return *p + 1; }
OVERLOADED Span widest(Span s, int v) { return (Span){min(s.low, v), max(s.high, v)}; }

kernel void calls(global const int *x, int n) {
  for (int i = 0; i < n; i++) {
    short s = x[i];
    signed char small = x[i];
    int own = x[i];
    send(pick(s) + 10 * pick((char)s) + 100 * pick(small) + 1000 * pick((int2)(s)));
    send(s * 0.25f);
    send(first(x + i) + 10000 * first(&own));
    send(widest((Span){0, 10}, s).high);
    send(clz(small));
    send(mad24(s, s, s));
    send(fmax(s, 2.5f));
    send((step(0, (float2)(s, -s)) * (s > 3) + (bool)s).x);
  }
}

_Pragma("pack(push, outer, 2)")
typedef struct { char tag; long value; } Even;
#pragma pack(1)
typedef struct { char tag; struct { short a; int b; }; } Tight;
#pragma pack(pop, outer)
struct __attribute__((packed)) Announced;
struct Announced { char tag; int value; };
typedef int __attribute__((ext_vector_type(2))) Couple;
// This one is never closed, and must not reach Sluice's own structs.
#pragma pack(1)
kernel void laid_out(global const int *x, int n) {
  for (int i = 0; i < n; i++) {
    Couple both = x[i];
    write_channel_intel(to_c, sizeof(Even) * 10000 + sizeof(Tight) * 100 + sizeof(struct Announced));
    write_channel_intel(to_c, ((global const Tight *)x)->b + i);
    write_channel_intel(to_c, (both * (Couple)(1, 2)).y);
  }
}

typedef struct { int id; struct { int a, b; }; int2 v; Span s[2]; } Setting;
kernel void started(global const int *x, int n) {
  for (int i = 0; i < n; i++) {
    Setting s = {1, {2, x[i]}, 4, .s = {{5, 6}, {7, 8}}, .s[1] = {9}, .s[0].low = 10, 11};
    int2 pairs[] = {x[i], 2, [0] = 3};
    write_channel_intel(to_d, s.a + s.b);
    write_channel_intel(to_d, s.v.y);
    write_channel_intel(to_d, s.s[0].low);
    write_channel_intel(to_d, s.s[0].high);
    write_channel_intel(to_d, s.s[1].low + s.s[1].high);
    write_channel_intel(to_d, sizeof pairs);
    write_channel_intel(to_d, pairs[0].y + pairs[1].y);
  }
}

KEEP(keep_calls, to_a)
KEEP(keep_laid_out, to_c)
KEEP(keep_started, to_d)

// The ends of a pipe give its packets different types: as a value, as a count, and as the fields of a struct.
// run: --pipe p=int[2] --pipe q=char[2] --pipe r=long[2] --buffer y=long[4] --buffer z=int[2] --buffer w=int[3]
// run: --launch 'negatives(p, 4) | widen(p, y, 4) | lengths(q, 2) | count(q, z, 2) | pairs(r, 3) | halves(r, w, 3)'
// run: --print y --print z --print w
// out: y = 0 4294967295 4294967294 4294967293
// out: z = 255 254
// out: w = 2 4 6
#define BLOCKING __attribute__((blocking))
typedef struct { int first, second; } Pair;
typedef struct { short low, high; int rest; } Halves;
kernel void negatives(write_only pipe int BLOCKING p, int n) {
  for (int i = 0; i < n; i++) { int v = -i; write_pipe(p, &v); }
}
kernel void widen(read_only pipe uint BLOCKING p, global long *y, int n) {
  for (int i = 0; i < n; i++) { uint v; read_pipe(p, &v); y[i] = v; }
}
kernel void lengths(write_only pipe char BLOCKING q, int n) {
  for (int i = 0; i < n; i++) { char v = -1 - i; write_pipe(q, &v); }
}
kernel void count(read_only pipe uchar BLOCKING q, global int *z, int n) {
  for (int i = 0; i < n; i++) {
    uchar length;
    read_pipe(q, &length);
    int steps = 0;
    while (steps < length) steps++;
    z[i] = steps;
  }
}
kernel void pairs(write_only pipe Pair BLOCKING r, int n) {
  for (int i = 0; i < n; i++) { Pair v = {(i + 1) * 0x10001, 0}; write_pipe(r, &v); }
}
kernel void halves(read_only pipe Halves BLOCKING r, global int *w, int n) {
  for (int i = 0; i < n; i++) { Halves v; read_pipe(r, &v); w[i] = v.low + v.high; }
}

// A typedef of a packed struct, helpers on private arrays, and a parameter that moves.
// run: --buffer y=int[4] --launch 'feed(4) | drain(y)' --print y
// out: y = 3 7 11 15
#pragma OPENCL EXTENSION cl_intel_channels : enable
const int N = 4;
typedef struct __attribute__((packed)) { char c; int v[2]; bool last; } P;
typedef P Q;
channel Q __attribute__((depth(N * 2))) link;
inline int add(const int *v) { return v[0] + v[1]; }
static void fill(int *v, int i) { for (int k = 0; k < 2; k++) v[k] = 2 * i + k + 1; }
kernel void feed(const int n) { for (int i = 0; i < n; i++) { Q q = {0}; int t[2]; fill(t, i); q.v[0]=t[0]; q.v[1]=t[1]; q.last = i == n - 1; write_channel_intel(link, q); } }
kernel void drain(global int y[]) { Q q; do { q = read_channel_intel(link); int t[2] = {q.v[0], q.v[1]}; *y++ = add(t); } while (!q.last); }

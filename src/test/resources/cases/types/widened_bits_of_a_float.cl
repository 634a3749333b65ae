// The bits of a float that can only be 0 or 1 are widened, after a branch. The bits of 1.0f are 0x3f800000.
// run: --buffer x=uint:0,5,5,5,5,5 --buffer f=float[6] --buffer y=int[6] --launch 'feed(x, 6) | bits(f, y, -7, 6)' --print y
// out: y = 1134073806 106739253 106739253 106739253 1106595331 1106595331
#pragma OPENCL EXTENSION cl_intel_channels : enable
constant struct { float weight; int x, a; bool flag; } table[2] = {{5}, {0, 0, 9}};
channel uint link __attribute__((depth(8)));
kernel void feed(global uint *x, int n) { for (int i = 0; i < n; i++) write_channel_intel(link, atomic_add(x + i, 0)); }
kernel void bits(global float *f, global int *restrict y, float a, uchar n) {
  for (short i = 0; i < n; i++) {
    uint in = read_channel_intel(link);
    float v = in == table[n & 1].flag ? f[i] = (int)a & 8 ? sizeof(int) : (int)i : i;
    bool holds = (((long)(8 + v) >> 1) + 3 & 7) == 1;
    ulong sum = in * 31UL + as_uint((float)(holds % 1048577));
    y[i] = sum + (sum * 0x9e3779b97f4a7c15UL >> 37);
  }
}

// target: faulty
typedef union { float4 f; uint4 v; struct { uint a[4]; } s; } Bits;
kernel void bits(global ulong *y, global Bits *b, float x) {
  y[0] = b->s.a[b->v.x & 3] + *(uint *)&x + sizeof b->v;
  b->v.y = b[1].v.z++;
  y[1] = atomic_inc(&b->s.a[0]) + ((uint *)(void *)&x)[0] + *(global uint *)y;
}

// target: faulty
kernel void bits(global ulong *y, global const float4 *x, double d) {
  const uint one = as_uint(1.0f);
  y[0] = as_uint(x[0].x) + one;
  y[1] = as_ulong(d) + as_ushort8(x[1]).s3;
  y[2] = as_float((int)y[2]) + as_uint((int)y[3]);
}

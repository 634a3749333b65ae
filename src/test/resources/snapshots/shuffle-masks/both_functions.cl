kernel void pick(global int4 *y, global uchar16 *z, uint4 mask) {
  y[0] = shuffle(y[1], mask + 1);
  z[0] = shuffle2(z[1], z[2], z[3]);
}

// A shuffle looks only at the bits of its mask that can number a component.
// run: --buffer y=int[2] --launch 'pick(y, 5)' --print y
// out: y = 6 12
kernel void pick(global int *y, int a) {
  int8 v = (int8)(a, a + 1, a + 2, a + 3, a + 4, a + 5, a + 6, a + 7);
  y[0] = shuffle(v, (uint8)(9)).s4;
  y[1] = shuffle2(v, v * 2, (uint8)(25)).s4;
}

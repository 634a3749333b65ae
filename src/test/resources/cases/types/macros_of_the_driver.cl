// A default gives way to the driver's macro, however deep the conditionals nest, and #undef frees a macro's name.
// fallbacks: always
// run: --options=-cl-std=CL2.0 --buffer y=int[4] --launch 'ask(y)@1' --print y
// out: y = 1 2 3 4
#ifndef CLK_FILTER_NEAREST
#define CLK_FILTER_NEAREST 0
#endif
#undef M_PI_F
constant float M_PI_F = 3;

kernel void ask(global int *y) {
  y[0] = CLK_FILTER_NEAREST != 0;
#ifdef CLK_FILTER_LINEAR
#ifdef CLK_ADDRESS_CLAMP
#ifdef CLK_ADDRESS_REPEAT
#ifdef CLK_RGBA
  y[1] = 2;
#endif
#endif
#endif
#endif
  y[2] = M_PI_F;
#ifdef ATOMIC_VAR_INIT
  y[3] = 4;
#endif
}

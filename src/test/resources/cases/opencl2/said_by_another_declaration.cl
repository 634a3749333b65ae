// A variable takes its length and its alignment from whichever declaration has them.
// run: --buffer y=int[6] --launch 'k(y)' --print y
// out: y = 0 3 16 0 4 5
// fallbacks: always
global char pad = 1;
extern global int aligned[4] __attribute__((aligned(64)));
global int aligned[4] = {1, 2, 3};
typedef int Open[];
extern global int named[4];
global Open named = {1, 2};
global int tentative[];
extern global int tentative[4];
global int single[];
kernel void k(global int *y) {
  y[0] = (ulong)aligned % 64 + pad - 1;
  y[1] = aligned[2];
  y[2] = sizeof named;
  y[3] = named[2 + y[3]];
  tentative[3] = 4;
  single[0] = 5;
  y[4] = tentative[3];
  y[5] = single[0];
}

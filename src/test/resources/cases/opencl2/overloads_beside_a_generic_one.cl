// A generic pointer means the generic overload, wherever it points, and a global one means its own.
// fallbacks: always
// run: --options=-cl-std=CL2.0 --buffer y=int[4] --launch 'ask(y)@1' --print y
// out: y = 1 1 3 3
__attribute__((overloadable)) int which(int *p) { return 1; }
__attribute__((overloadable)) int which(float *p) { return 2; }
__attribute__((overloadable)) int which(global int *p) { return 3; }
int lasting;

kernel void ask(global int *y) {
  local int shared[1];
  int *open = y;
  y[0] = which((int *)shared);
  y[1] = which(open);
  y[2] = which(y);
  y[3] = which(&lasting);
}

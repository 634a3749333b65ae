// Only the driver can rank these overloads for the first call, and the fallback would give it two for global memory.
// fallbacks: always
// run: --options=-cl-std=CL2.0 --buffer y=int[1] --launch 'ask(y)@1'
// exit: 1
// says: cannot tell which 'which' this call means
__attribute__((overloadable)) int which(int *p, int n) { return 1; }
__attribute__((overloadable)) int which(int *p, long n) { return 2; }
__attribute__((overloadable)) int which(global int *p, int n) { return 3; }
kernel void ask(global int *y) {
  local int shared[1];
  int first = which(shared, __builtin_constant_p(1));
  y[0] = first + which(y, 1); // <- here
}

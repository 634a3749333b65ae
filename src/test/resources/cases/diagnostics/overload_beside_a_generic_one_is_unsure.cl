// Only the driver can rank these overloads for the first call, and the fallback would give it two for global memory.
// fallbacks: always
// run: --options=-cl-std=CL2.0 --buffer y=int[1] --launch 'ask(y)@1'
// exit: 1
// says: cannot tell which 'which' this call means
__attribute__((overloadable)) int which(int *p) { return 1; }
__attribute__((overloadable)) int which(float *p) { return 2; }
__attribute__((overloadable)) int which(global int *p) { return 3; }
kernel void ask(global int *y) {
  local int shared[1];
  int first = which(shared);
  y[0] = first + which(y); // <- here
}

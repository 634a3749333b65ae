// A multiplication and an addition of the type T, contracted although all other code is not.
__attribute__((overloadable, always_inline)) T sluice_contracted(T a, T b, T c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}

// NVIDIA's own atomic addition. It never retries, so it stays fast when all work-items add to one place.
float sluice_ptx_add_float(volatile global float *object, float value) {
  float before;
  __asm__ volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(before) : "l"(object), "f"(value) : "memory");
  return before;
}

double sluice_ptx_add_double(volatile global double *object, double value) {
  double before;
  __asm__ volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(before) : "l"(object), "d"(value) : "memory");
  return before;
}

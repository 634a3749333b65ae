// Doubles add up atomically, with both kinds of atomic function.
// run: --buffer z=double[2] --buffer w=double[1] --launch 'k(z, w)@64/16' --print z --print w
// needs: DOUBLE_ATOMICS
// out: z = 6400032 52.5
// out: w = -10.5
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void k(global double *z, global atomic_double *w) {
  double value = get_global_id(0) - 10.5;
  atom_add(z, 100000.5);
  atomic_max(z + 1, value);
  atomic_fetch_min(w, value);
}

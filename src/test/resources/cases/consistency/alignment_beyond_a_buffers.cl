// A kernel that looks at the address of a variable is refused if it cannot get the alignment.
// run: --buffer y=int[4] --launch 'look(y)@4/2' --print y
// exit: 1
// says: alignment above 128
// fallbacks: auto
kernel void look(global int *y) {
  int cells[4] __attribute__((aligned(1024))); // <- here
  cells[y[0] & 3] = 1;
  grid_barrier();
  y[get_global_id(0)] = (uintptr_t)cells % 1024;
}

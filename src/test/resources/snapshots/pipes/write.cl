kernel void put(write_only pipe int p, global int *failed) {
  int value = get_global_id(0);
  if (write_pipe(p, &value)) *failed = 1;
}

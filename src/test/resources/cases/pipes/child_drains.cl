// A child kernel reads until the pipe is empty.
// run: --pipe p=int[8] --buffer y=int[1] --launch 'put(p)@5' --launch 'parent(p, y)' --print y
// out: y = 10
kernel void put(write_only pipe int p) {
  int value = get_global_id(0);
  write_pipe(p, &value);
}
kernel void parent(read_only pipe int p, global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{
    for (int value; read_pipe(p, &value) == 0;) *y += value;
  });
}

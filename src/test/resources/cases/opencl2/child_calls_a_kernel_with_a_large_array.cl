// run: --unchecked --buffer y=int:3 --launch 'parent(y)' --print y
// fallbacks: always
// out: y = 8
kernel void large(global int *y) {
  int table[17000];
  for (int i = 0; i < 17000; i++) table[i] = i + 5;
  *y = table[*y];
}
kernel void parent(global int *y) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ large(y); });
}

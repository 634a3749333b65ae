// The value that a compare-exchange expects may lie in any address space.
// run: --buffer y=int:3,3,4,0 --launch 'swap(y)@1/1' --print y
// out: y = 7 3 5 7
bool replace(global atomic_int *object, int *expected, int value) {
  return atomic_compare_exchange_strong(object, expected, value);
}
kernel void swap(global int *y) {
  local int seen[1];
  global atomic_int *object = (global atomic_int *)y;
  atomic_compare_exchange_strong(object, y + 1, 5);
  atomic_compare_exchange_strong(object, &y[2], 6);
  seen[0] = 5;
  replace(object, seen, 7);
  replace(object, &seen[0], 8);
  y[3] = seen[0];
}

// Loops retry by the packet's value, by a sum in memory, and by a step in a choice.
// run: --pipe p=int[2] --buffer x=int[6] --buffer y=int[1] --buffer z=int[6] --timeout 50
// run: --launch 'put(p) | by_value(p, x)' --launch 'put(p) | by_sum(p, y)' --launch 'put(p) | by_choice(p, z)' --print x --print y --print z
// fallbacks: auto always
// out: x = 1 2 3 4 5 6
// out: y = 21
// out: z = 1 2 3 4 5 6
kernel void put(write_only pipe int p) { for (int i = 1; i <= 6; i++) while (write_pipe(p, &i)) {} }
kernel void by_value(read_only pipe int p, global int *x) {
  for (int i = 0; i < 6; i++) {
    int value = 0;
    while (value == 0) read_pipe(p, &value);
    x[i] = value;
  }
}
kernel void by_sum(read_only pipe int p, global int *y) {
  for (int value; y[0] < 21;) if (read_pipe(p, &value) == 0) y[0] += value;
}
kernel void by_choice(read_only pipe int p, global int *z) {
  for (int i = 0; i < 6;) read_pipe(p, z + i) ? 0 : i++;
}

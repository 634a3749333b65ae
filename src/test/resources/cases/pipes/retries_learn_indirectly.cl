// A loop learns that its call has succeeded from a helper, through an alias, by an index, from a block,
// and from an inner loop.
// run: --pipe p=int[2] --buffer y=int[5] --timeout 50 --launch 'put(p) | get(p, y)' --print y
// fallbacks: auto always
// out: y = 6 22 38 54 70
void note(int *done, int status) { if (status == 0) *done = 1; }
kernel void put(write_only pipe int p) {
  for (int i = 0; i < 4; i++) {
    int value = i, done = 0;
    while (!done) note(&done, write_pipe(p, &value));
  }
  for (int i = 4; i < 8; i++) {
    int value = i, done = 0, *flag = &done;
    while (!done) *flag = !write_pipe(p, &value);
  }
  for (int i = 8; i < 12; i++) {
    int value = i, outcomes[2] = {0, 0};
    while (!outcomes[1]) outcomes[write_pipe(p, &value) == 0] = 1;
  }
  int (^attempt)(int) = ^int(int value) { return write_pipe(p, &value); };
  for (int i = 12; i < 16; i++) while (attempt(i)) {}
  for (int i = 16; i < 20; i++) {
    int value = i, done = 0;
    while (!done) for (int status = write_pipe(p, &value); status == 0; status++) done = 1;
  }
}
kernel void get(read_only pipe int p, global int *y) {
  for (int i = 0, value; i < 20; i++) {
    while (read_pipe(p, &value)) {}
    y[i / 4] += value;
  }
}

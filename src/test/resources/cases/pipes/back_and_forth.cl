// Two kernels retry on two pipes, through helpers, with struct packets.
// run: --pipe there=int2[1] --pipe back=int2[1] --buffer y=int[1] --launch 'ask(there, back, y) | answer(there, back)' --print y
// out: y = 179
// fallbacks: auto
typedef struct { int round, value; } Message;
void send(write_only pipe Message p, Message m) {
  while (write_pipe(p, &m)) {}
}
bool attempt(read_only pipe Message p, Message *m) { return read_pipe(p, m) == 0; }
kernel void ask(write_only pipe Message there, read_only pipe Message back, global int *y) {
  Message m = {0, 0};
  for (m.round = 0; m.round < 6; m.round++) {
    send(there, m);
    for (bool got = false; !got;) got = attempt(back, &m);
  }
  *y = m.value;
}
kernel void answer(read_only pipe Message there, write_only pipe Message back) {
  for (int i = 0; i < 6; i++) {
    Message m;
    while (1) {
      if (attempt(there, &m)) break;
    }
    m.value = 3 * m.value + m.round;
    send(back, m);
  }
}

// A kernel that gives up is in no deadlock, even if it counts in a program's variable or through a stored pointer.
// run: --pipe p=int[8] --buffer y=int[2] --buffer held=ulong[1] --launch 'in_variable(p, y)'
// run: --launch 'keep(held, y)' --launch 'through_pointer(p, held)' --print y
// out: y = 50 40
typedef struct { global int *at; } Holder;
int tries;
kernel void in_variable(read_only pipe int p, global int *y) {
  int value = 0;
  while (read_pipe(p, &value) != 0 && ++tries < 50) {}
  y[0] = tries;
}
kernel void keep(global ulong *held, global int *y) { ((global Holder *)held)->at = y + 1; }
kernel void through_pointer(read_only pipe int p, global const ulong *held) {
  int value = 0;
  while (read_pipe(p, &value) != 0 && ++*((global const Holder *)held)->at < 40) {}
}

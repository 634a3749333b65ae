// Each switch enters a loop below its top, in a kernel with barriers.
// run: --unchecked --buffer x=int[2] --buffer y=int[2] --launch 'duff(x, 2)@2/2' --launch 'again(y, 2)@2/2' --print x --print y
// run: --buffer z=int[2] --buffer w=int[2] --launch 'between(z, 2)@2/2' --launch 'grid(w, 2)@2/2' --print z --print w
// out: x = 221 221
// out: y = 221 221
// out: z = 221 221
// out: w = 221 221
#define WAIT barrier(CLK_GLOBAL_MEM_FENCE)
kernel void duff(global int *y, int n) {
  int me = get_local_id(0);
  switch (n % 3) {
    case 0: do { y[me] += 1; WAIT;
    case 2:      y[me] += 10; WAIT;
    case 1:      y[me] += 100;
            } while (--n > 0);
  }
}
kernel void again(global int *y, int n) {
  int me = get_local_id(0);
  switch (n % 3) {
    case 0: top: y[me] += 1; WAIT;
    case 2:      y[me] += 10; WAIT;
    default:     y[me] += 100;
                 if (--n > 0) goto top;
  }
}
void add(global int *y, int n) {
  switch (n % 3) {
    case 0: do { *y += 1;
    case 2:      *y += 10;
    case 1:      *y += 100;
            } while (--n > 0);
  }
}
kernel void between(global int *y, int n) {
  WAIT;
  add(y + get_local_id(0), n);
  WAIT;
}
kernel void grid(global int *y, int n) {
  int me = get_local_id(0);
  switch (n % 3) {
    case 0: do { y[me] += 1; WAIT;
    case 2:      y[me] += 10; grid_barrier();
    case 1:      y[me] += 100;
            } while (--n > 0);
  }
}

// A pointer to a compound literal outlives a barrier that Sluice moves.
// run: --buffer y=int[2] --launch 'keep(y, 2)@2/2' --print y
// out: y = 1 9
typedef struct { const int a; int b; } Pair;
kernel void keep(global int *y, int n) {
  int me = get_local_id(0);
  Pair *pair = &(Pair){me, 3};
  for (int i = 0; i < n; i++) {
    const int *terms = (const int[]){i, me};
    if (y[me] >= 0) barrier(CLK_GLOBAL_MEM_FENCE);
    y[me] += pair->a * pair->b + terms[0] + terms[1];
  }
}

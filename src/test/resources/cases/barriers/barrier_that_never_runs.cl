// run: --unchecked --buffer y=int[8] --buffer z=int[8] --buffer w=int[8] --launch 'by_condition(y)@8/8' --launch 'by_return(z)@8/8' --launch 'by_size(w)@8/8' --print y --print z --print w
// out: y = 10 14 7 10 13 5 7 9
// out: z = 10 14 7 10 13 5 7 9
// out: w = 10 14 7 10 13 5 7 9
// The work-items run each loop for different numbers of rounds, which is legal because its barrier never runs.
#define TRACING 0
void trace(void) { if (TRACING) barrier(CLK_LOCAL_MEM_FENCE); }
void disabled(void) { return; barrier(CLK_LOCAL_MEM_FENCE); }
int waiting(void) { barrier(CLK_LOCAL_MEM_FENCE); return 1; }
int measured(void) { return sizeof(waiting()); }

#define SUMS(name, step)                                     \
  kernel void name(global int *y) {                          \
    local int t[8];                                          \
    int me = get_local_id(0), sum = 0;                       \
    t[me] = me;                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                            \
    for (int i = me; i < 11; i += 3) { sum += t[i & 7]; step(); } \
    barrier(CLK_LOCAL_MEM_FENCE);                            \
    y[me] = sum;                                             \
  }
SUMS(by_condition, trace)
SUMS(by_return, disabled)
SUMS(by_size, measured)

// A helper enqueues a kernel that has local memory, and then its own caller.
// run: --buffer y=int[4] --launch 'k(y, 0)' --print y
// needs: SPEED
// out: y = 1 2 3 4
kernel void leaf(global int *y, int d) { local int t[2]; t[get_local_id(0)] = d; barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0) == 0) y[d] = t[1] + 1; }
void go(queue_t q, global int *y, int d);
kernel void k(global int *y, int d) { go(get_default_queue(), y, d); }
void go(queue_t q, global int *y, int d) { if (d == 4) return; ndrange_t r = ndrange_1D(2, 2); clk_event_t e[1];
 if (enqueue_kernel(q, CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP, r, 0, NULL, &e[0], ^(void){ leaf(y, d); }) != CLK_SUCCESS) return;
 enqueue_kernel(q, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, e, NULL, ^{ k(y, d + 1); }); release_event(e[0]); }

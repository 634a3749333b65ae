// run: --buffer y=int[1] --launch 'parent(y)' --print y
// out: y = 5
typedef struct { const int value; global int *const to; } Job;
kernel void parent(global int *y) {
  Job job = {5, y};
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ *job.to = job.value; });
}

// A child kernel writes a captured pipe, and sub-groups reserve.
// run: --fallback auto --pipe p=int[16] --buffer y=int[1] --launch 'parent(p, 3)' --launch 'get(p, y)@16/16' --print y
// out: y = 360
// fallbacks: auto
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void parent(write_only pipe int p, int gain) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(16), ^{
    int value = gain * get_global_id(0);
    write_pipe(p, &value);
  });
}
kernel void get(read_only pipe int p, global int *y) {
  reserve_id_t block = sub_group_reserve_read_pipe(p, get_sub_group_size());
  int value = 0;
  read_pipe(p, block, get_sub_group_local_id(), &value);
  sub_group_commit_read_pipe(p, block);
  atomic_add(y, value);
}

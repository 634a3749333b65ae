// One kernel with the features that are defined. Each adds what it is given to a row of its own.
#define N 8

#ifdef STRUCTS
typedef struct { char tag; int value; } Item;
#define VALUE(item) ((item).value + (item).tag)
#else
typedef int Item;
#define VALUE(item) (item)
#endif

#ifdef CHANNELS
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel Item items;

kernel void from_channel(global int *sent) {
  for (int i = 0; i < N; i++) {
    Item item = read_channel_intel(items);
    sent[i] += VALUE(item);
  }
}
#endif

#ifdef APART
kernel void to_channel(global const int *own) {
  for (int i = 0; i < N; i++) write_channel_intel(items, own[i]);
}
#endif

#ifdef PIPES
#define PIPE , write_only pipe Item packets

// Work-items fill a pipe in any order.
kernel void from_pipe(global int *piped, read_only pipe Item packets) {
  Item item;
  for (int i = 0; i < N; i++)
    if (read_pipe(packets, &item) == 0) *piped += VALUE(item);
}
#else
#define PIPE
#endif

// With a stray of 1, the last access that it makes is out of bounds.
kernel void work(global const Item *x, global Item *shared, global int *own, global int *childs, int stray PIPE) {
  int i = get_global_id(0);
  Item item = x[i];
#ifdef GRID_BARRIERS
  shared[i] = item;
  grid_barrier();
  item = shared[(i + 1) % N];
#endif
#if defined(CHANNELS) && !defined(APART)
  write_channel_intel(items, item);
#endif
#ifdef PIPES
  write_pipe(packets, &item);
#endif
#ifdef CHILD_KERNELS
  own[i] += VALUE(item);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ childs[i + stray] += VALUE(item); });
#else
  own[i + stray] += VALUE(item);
#endif
}

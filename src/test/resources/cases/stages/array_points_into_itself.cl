// An array that gets its length from its initialiser is the one that the initialiser names.
// run: --buffer y=int[3] --launch 'give(1) | take(y)' --print y
// out: y = 1 2 3
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int link;
constant char list[3] = {0};
typedef struct Node { int value; private struct Node *next; } Node;
kernel void give(int n) {
  Node list[] = {{n, list + 1}, {2 * n, list + 2}, {3 * n, 0}};
  for (private Node *node = list; node; node = node->next) write_channel_intel(link, node->value);
}
kernel void take(global int *y) { for (int i = 0; i < 3; i++) y[i] = read_channel_intel(link); }

kernel void visit(global float *y, int node, int last) {
  y[node] = node;
  for (int child = 2 * node + 1; child <= min(2 * node + 2, last); child++) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ visit(y, child, last); });
  }
}

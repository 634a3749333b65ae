// Events order children, with their descendants, through a marker and a user event.
// run: --buffer y=int[2] --launch 'parent(y)' --print y
// needs: SPEED
// out: y = 1234 0
void append(global int *y, int digit) { y[0] = 10 * y[0] + digit; }
kernel void parent(global int *y) {
  queue_t queue = get_default_queue();
  ndrange_t one = ndrange_1D(1);
  clk_event_t gate = create_user_event(), first, marked, second;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, one, 1, &gate, &first, ^{
    append(y, 2);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ append(y, 3); });
  });
  enqueue_marker(queue, 1, &first, &marked);
  y[1] = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, one, 1, &marked, &second, ^{ append(y, 4); });
  append(y, 1);
  set_user_event_status(gate, CL_COMPLETE);
  release_event(gate), release_event(first), release_event(marked), release_event(second);
}

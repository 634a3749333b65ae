// An array of events has its indexes checked like any other.
// run: --buffer y=int:1,2,3 --launch 'copy(y, 3)@1'
// exit: 1
// says: events
// undefined:
kernel void copy(global int *y, int n) {
  local int staged[3];
  event_t events[2];
  for (int i = 0; i < n; i++) {
    events[i] = async_work_group_copy(staged + i, y + i, 1, 0); // <- here
  }
  wait_group_events(2, events);
}

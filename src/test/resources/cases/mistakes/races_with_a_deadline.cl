// A race makes the loop endless under Oclgrind. The deadline ends the run, and the race is shown with its work-items.
// run: --buffer y=int:1,2,3,0,0,0,0,2 --launch 'drain(y)@8/8' --races --timeout 2
// exit: 1
// says: race
// says: work-items
// says: deadline
// needs: ONE_DRIVER
kernel void drain(global int *y) {
  local int busy[8];
  int me = get_local_id(0), again = 1;
  while (again) {
    busy[me] = y[me] > 0;
    if (y[me] > 0) y[me]--;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int n = 4; n > 0; n /= 2) {
      if (me < n) busy[me] |= busy[me + n];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    again = busy[0];
  }
}

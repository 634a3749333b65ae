// A loop that only the data can end, with local memory and a private array kept across a barrier in a helper.
// run: --buffer x=int:0,0,0,0,0,0,0,9 --buffer changed=int[16] --buffer y=int[8] --launch 'flood(x, changed, y, local[2])@8/2' --print y
// out: y = 978 968 958 948 938 928 918 908
// fallbacks: auto
int exchange(global int *x, int me, int value) {
  grid_barrier();
  x[me] = value;
  grid_barrier();
  return value;
}
kernel void flood(global int *x, global int *changed, global int *y, local int *waited) {
  int me = get_global_id(0), counts[2] = {0, 0};
  waited[get_local_id(0)] = 0;
  do {
    int wanted = max(x[me], x[min(me + 1, 7)]);
    waited[get_local_id(0)] += x[me] == 0;
    if (wanted != x[me]) changed[counts[0]] = 1;
    counts[1] = exchange(x, me, wanted);
  } while (changed[counts[0]++]);
  y[me] = 100 * counts[1] + 10 * waited[get_local_id(0)] + counts[0];
}

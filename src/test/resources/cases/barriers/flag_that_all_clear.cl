// Every work-item clears a local flag, and then one sets it. All must see that.
// run: --buffer y=int[4] --buffer z=int[4] --launch 'flag(y, 5)@4/4' --launch 'cells(z, 7)@4/4' --print y --print z
// out: y = 5 5 5 5
// out: z = 7 7 7 7
kernel void flag(global int *y, int n) {
  local int found;
  found = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 1) found = n;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_local_id(0)] = found;
}
kernel void cells(global int *z, int n) {
  local int found[4];
  for (int i = 0; i < 4; i++) found[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 1) found[2] = n;
  barrier(CLK_LOCAL_MEM_FENCE);
  z[get_local_id(0)] = found[2];
}

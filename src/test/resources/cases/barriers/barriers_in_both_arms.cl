// Both arms of a branch in a loop hold barriers.
// needs: SOUND_COMPILER
kernel void groups15(int a17, global const int *x21, global ulong *y73) {
  local int tile33[2];
  local uchar tile44[2];
  ulong own16;
  own16 = 1;
  {
    int in19 = x21[(get_group_id(0) * 1 + 0) * 2 + get_local_id(0)];
    ulong h23 = 0;
    own16 = own16 * 5 + h23;
  }
  for (int k32 = 0; k32 < (3); k32++) {
    if (get_group_id(0) < 11) {
      if (a17 < 2) {
        {
          int out34 = own16;
          tile33[1 - get_local_id(0)] = out34;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        {
          int v35 = tile33[(get_local_id(0) + 5) % 2];
          ulong h36 = 0;
          own16 = own16 * 5 + h36;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }
    } else {
      for (int k43 = 0; k43 < (as_int(k32) & 3); k43++) {
        {
          uchar out45 = own16;
          tile44[get_local_id(0)] = out45;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        {
          uchar v46 = tile44[(get_local_id(0) + 5) % 2];
          ulong h47 = 0;
          own16 = own16 * 5 + h47;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
      }
    }
  }
  y73[(get_group_id(0) * 1 + 0) * 2 + get_local_id(0)] = own16;
}
// run: --launch 'groups15(2, buffer20, buffer72)@12/2'
// run: --buffer buffer20=int:5,5,-2,-1,-1,1,3,-100,9,10,-2,5,-904862394,-1,2,262,-180,1,164,1,-1930596832,6,12,-241
// run: --buffer buffer72=ulong[24] --print buffer72
// out: buffer72 = 5 5 5 5 5 5 5 5 5 5 5 5 0 0 0 0 0 0 0 0 0 0 0 0

// A private union is stored at a run-time index, in a loop with barriers.
// needs: SOUND_COMPILER
typedef struct { char lo[4]; char hi[4]; } Struct180;
typedef union { int p[2]; Struct180 q; } Union181;
kernel void groups194(int a196, global const int *x200, global ulong *y226) {
  local Union181 tile212[12];
  ulong own195;
  own195 = 1;
  for (int round197 = 0; round197 < 2; round197++) {
    {
      int in198 = x200[(get_group_id(0) * 2 + round197) * 12 + ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))];
      ulong h203 = 0;
      own195 = own195 * 5 + h203;
    }
    {
      Union181 out213 = {0};
      out213.p[0] = own195;
      tile212[11 - ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))] = out213;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    {
      Union181 v214 = tile212[(((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0)) + 1) % 12];
      ulong v215 = (v214.q.lo[a196] = (own195 | ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))) >> 1) - (-1073741824);
      ulong h216 = 0;
      h216 = h216 * 31 + v214.p[0];
      h216 = h216 * 31 + v214.q.lo[0];
      own195 = own195 * 5 + h216;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    y226[(get_group_id(0) * 2 + round197) * 12 + ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))] = own195;
  }
}
// run: --launch 'groups194(0, buffer199, buffer225)@4x3/4x3'
// run: --buffer buffer199=int:3,5,0,1,0,9,4,2,9,3,8,4,2,8,5,8,1,6,4,8,3,3,8,4
// run: --buffer buffer225=ulong[24] --print buffer225
// out: buffer225 = 89 89 121 121 89 89 121 121 217 217 249 249 40817 40817 36273 20401 24945 17009 12465 20401 22257 14321 17713 41521

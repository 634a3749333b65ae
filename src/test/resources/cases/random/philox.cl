// The inputs and results are the known answers that Philox's authors publish with Random123.
// run: --buffer in=uint:0,0,0,0,0,0,4294967295,4294967295,4294967295,4294967295,4294967295,4294967295,608135816,2242054355,320440878,57701188,2752067618,698298832 --buffer out=uint4[3] --launch 'known(in, out)@3' --print out
// out: out = 1713891541 3781805453 3159862348 2600524760 1083123565 1103641358 2718681030 1834242557 3513581065 2499661035 1342301216 605187745
// silent:
#include <sluice_random.h>

kernel void known(global const uint *in, global uint4 *out) {
  global const uint *own = in + 6 * get_global_id(0);
  out[get_global_id(0)] = philox4x32(vload4(0, own), vload2(2, own));
}

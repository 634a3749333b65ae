// Structs as an argument, in buffers and as the packets of a pipe.
// run: --buffer x=Item:(1,(0.5,2)),(2,(3,4)) --buffer y=Item[2] --pipe p=Setting[2] --launch 'apply(x, y, p, (4,1,-100))@2/2' --print y --print p
// out: y = 3 1.0 4.0 4 6.0 8.0
// out: p = 4 1 -100 4 1 -100
// fallbacks: always
typedef struct { short gain; uchar shift; int bias; } Setting;
struct Item { uchar tag; float2 pair; };
kernel void apply(global struct Item *x, global struct Item *y, write_only pipe Setting p, Setting s) {
  size_t i = get_global_id(0);
  y[i].tag = x[i].tag + (s.gain >> s.shift);
  y[i].pair = 2 * x[i].pair;
  write_pipe(p, &s);
}

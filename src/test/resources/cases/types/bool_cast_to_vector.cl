// A cast of a true bool to a vector gives -1, also if the bool is itself a cast or a checked access.
// run: --buffer y=int[4] --launch 'k(y, 1)@1' --print y
// out: y = -1 -1 -1 -1
typedef struct { bool on; } Flag;
kernel void k(global int *y, int one) {
  bool flags[2] = {false, true};
  Flag flag = {true}, *p = &flag;
  y[0] = ((int4)flags[1]).x;
  y[1] = ((int4)flags[one]).y;
  y[2] = ((int4)(bool)one).z;
  y[3] = ((int4)p->on).w;
}

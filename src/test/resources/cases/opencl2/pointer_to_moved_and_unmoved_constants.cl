// A constant that holds an address moves to a buffer, so no pointer can lead both to it and to another constant.
// run: --buffer y=int[2] --launch 'k(y, 1)@1' --print y
// exit: 1
// says: both there and into constant memory
// fallbacks: always
int x[2] = {7, 8};
typedef struct { global int *p; int n; } Entry;
constant Entry a = {x + 1, 8}; // <- here
constant int other = 7;
typedef struct { constant int *n; int *g; } Ref;
kernel void k(global int *y, int i) {
  int own = 0;
  Ref r[2] = {{&other, &own}, {&a.n, y}};
  *r[i].g = 1;
  y[0] = *r[i].n;
  y[1] = *r[1-i].n + *r[1-i].g;
}

// A pointer into a struct that a helper returns is moved past its end.
// run: --buffer y=int[1] --launch 'k(y, 2)@1'
// exit: 1
// says: pair
typedef struct { int both[2]; } Pair;
Pair pair(int v) { return (Pair){{v, v}}; }
kernel void k(global int *y, int two) {
  *y = *(pair(7).both + two); // <- here
}

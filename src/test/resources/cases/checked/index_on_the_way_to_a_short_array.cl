// The bad index stays inside the buffer.
// run: --buffer y=int[12] --launch 'set(y, 2)'
// exit: 1
// says: at the index 2, but its length is 2
typedef struct { int count, items[1]; } List;
typedef struct { List lists[2]; } Pair;
kernel void set(global Pair *y, int n) { y->lists[n].items[0] = 7; } // <- here

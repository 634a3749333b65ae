// run: --buffer y=int[3] --buffer given=int:5,6 --launch 'k(y, given, 1)@1' --print y
// out: y = 8 98 6
// fallbacks: always
// needs: STRINGS_IN_TABLES
// The constant that holds a variable's address moves to a buffer. The other pointers stay in constant memory.
typedef constant int *Numbers;
typedef struct { constant char *name; } Entry;
int x[2] = {7, 8};
global int *constant second = x + 1;
constant Entry entries[2] = {{"xy"}, {"ab"}};

kernel void k(global int *y, Numbers given, int i) {
  global int *constant *link = &second;
  y[0] = **link;
  y[1] = entries[i].name[i];
  y[2] = given[i];
}

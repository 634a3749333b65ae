// Generic pointers lead to compound literals, to a long long, and into a packed struct.
// needs: WIDE_LONG_LONG
// run: --options=-cl-std=CL2.0 --buffer y=int:1,2,0,0,0,0 --buffer z=int:1,2,3,4,5,6,7,8,9
// run: --launch 'choose(y, 1)' --launch 'packed(z, 1)' --print y --print z
// out: y = 1 2 30 50 2 7
// out: z = 1 8 10 12 14 6 7 8 9
typedef struct { int first, second; } Pair;
int second(int *a, int *b, int which) { return (which ? a : b)[1]; }
kernel void choose(global int *y, int one) {
  int *list = (int[]){20, 30};
  Pair *pair = one ? &(Pair){40, 50} : (Pair *)y;
  long long own = 7, *wide = (global long long *)y;
  if (one) wide = &own;
  y[2] = second(list, y, one);
  y[3] = pair->second;
  y[4] = second(&(Pair){60, 70}.first, y, !one);
  y[5] = *wide;
}

typedef struct __attribute__((packed)) { int tag; int4 items[2]; } Message;
kernel void packed(global int *z, int one) {
  Message own = {0}, *message = one ? (Message *)z : &own;
  message->items[one - 1] += message->items[one];
}

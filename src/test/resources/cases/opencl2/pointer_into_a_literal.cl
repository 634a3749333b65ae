// The only generic pointers of this program lead into compound literals.
// run: --buffer y=int[2] --unchecked --launch 'add(y)@2' --print y
// out: y = 13 14
typedef struct { int value; } box;
kernel void add(global int *y) {
  int *p = (int[]){0, 10};
  box *b = &(box){3};
  p[0] = get_global_id(0);
  y[get_global_id(0)] = p[0] + p[1] + b->value;
}

// A pointer that cannot be checked does not take the checks from the others.
// run: --buffer y=int[3] --launch 'total(y)@4/2'
// exit: 1
// says: at the index 3, but its length is 3
typedef struct { int *first; } Span;
int sum(Span span) { return span.first[0] + span.first[1]; }
kernel void total(global int *y) {
  int own[2] = {1, 2};
  Span span = {own};
  grid_barrier();
  y[get_global_id(0)] = sum(span); // <- here
}

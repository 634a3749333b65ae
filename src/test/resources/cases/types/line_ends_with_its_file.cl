// A #line holds only in its own file. This one includes itself.
// run: --buffer y=int[2] --launch 'lines(y)' --print y
// out: y = 500 10
#ifndef AGAIN
#define AGAIN
#include "line_ends_with_its_file.cl"
kernel void lines(global int *y) {
  y[0] = INNER;
  // As a C compiler counts:
  y[1] = __LINE__;
}
#else
#line 500
enum { INNER = __LINE__ };
#endif

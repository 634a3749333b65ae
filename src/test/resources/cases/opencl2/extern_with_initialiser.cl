// An extern declaration with an initialiser is the definition, also after another declaration.
// run: --buffer y=int[2] --launch 'k(y)' --print y
// out: y = 3 4
// fallbacks: always
int early(void) { extern global int u; return u; }
extern global int u = 3;
global int v;
extern global int v = 4;
kernel void k(global int *y) { y[0] = early(); y[1] = v; }

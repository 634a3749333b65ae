// A const float whose address is taken is still a constant in later initialisers.
// run: --buffer y=float[3] --launch 'use(y)' --print y
// out: y = 2 1.5 0.5
const float pitch = 0.5f;
constant float span = pitch * 4;
const float next = pitch + 1;
float load(const float *p) { return *p; }
kernel void use(global float *y) {
  y[0] = span;
  y[1] = next;
  y[2] = load(&pitch);
}

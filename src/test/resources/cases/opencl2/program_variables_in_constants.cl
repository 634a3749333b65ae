// The size of a variable is a constant, and so is a const integer whose address is taken.
// run: --buffer y=int[3] --launch 'use(y)' --print y
// out: y = 3 5 1
int table[3];
const int four = 4;
constant int count = sizeof(table) / sizeof(table[0]), five = four + 1;
int load(const int *p) { return *p; }
kernel void use(global int *y) {
  y[0] = count + table[0];
  y[1] = five;
  switch (load(&four)) {
    case four: y[2] = 1;
  }
}

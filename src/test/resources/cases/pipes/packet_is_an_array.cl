// run: --pipe p=int4[2] --buffer y=int[2] --launch 'put(p)@1' --launch 'get(p, y)@1' --print y
// out: y = 2 3
// fallbacks: always
typedef int Square[2][2];
kernel void put(write_only pipe Square p) {
  Square s = {{1, 2}, {3, 4}};
  write_pipe(p, &s);
}
kernel void get(read_only pipe Square p, global int *y) {
  Square s;
  read_pipe(p, &s);
  y[0] = s[0][1];
  y[1] = s[1][0];
}

kernel void k(float2 x, int n) { printf("%v2hlf %s\n", x, n ? "some" : "none"); }

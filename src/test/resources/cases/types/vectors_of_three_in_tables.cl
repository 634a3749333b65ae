// What follows a vector of three keeps its place, in tables and in private data.
// run: --buffer y=int[10] --buffer z=int[4] --launch 'look(y, 1)@1' --launch 'give(4) | take(z, 4)' --print y --print z
// out: y = 5 7 9 12 15 22 24 31 6 40
// out: z = 2 5 7 9
// fallbacks: always
#pragma OPENCL EXTENSION cl_intel_channels : enable
typedef float3 Point;
typedef struct { Point p; int tag; struct { short3 s; char c; }; } Cell;
extern constant int3 rows[];
constant int3 rows[] = {(int3)(1, 2, 3), (int3)((int2)(4, 5), 6), 7, {8, 9, 10}};
constant Cell cells[2] = {{(Point)1, 2}, {.tag = 12, .p = (Point)(13, 14, 15), .s = (short3)3, 40}};
constant int3 *constant second = rows + 1;
channel int link;
int middle(constant int3 *row) { return row->y; }
kernel void look(global int *y, int i) {
  constant uchar3 own[2] = {(uchar3)20, (uchar3)(21, 22, 23)};
  const long3 pair[2] = {(long3)1, {2, 3, 24}};
  y[0] = middle(rows + i);
  y[1] = rows[i + 1].z;
  y[2] = rows[3].y;
  y[3] = cells[i].tag;
  y[4] = cells[i].p.z;
  y[5] = own[i].y;
  y[6] = pair[i].z;
  y[7] = ((Cell){(Point)2, 31}).tag;
  y[8] = second->z;
  y[9] = cells[i].c;
}
kernel void give(int n) { for (int i = 0; i < n; i++) write_channel_intel(link, rows[i].y); }
kernel void take(global int *z, int n) { for (int i = 0; i < n; i++) z[i] = read_channel_intel(link); }

// The last field goes on beyond its struct, and none of its elements is aligned.
// Oclgrind objects to such an index.
// needs: SPEED
// run: --buffer x=uchar:9,1,0,0,0,2,0,0,0,3,0,0,0,4,0,0,0,5,0,0,0,6,0,0,0,7,0,0,0,8,0,0,0 --buffer y=int[4] --buffer z=int[1]
// run: --launch 'total(x, 2, y)' --launch 'last(x, 8, z)' --print y --print z
// out: y = 8 12 16 20
// out: z = 8
// silent:
typedef struct __attribute__((packed)) { uchar tag; int4 items[1]; } Vectors;
typedef struct __attribute__((packed)) { uchar tag; int items[]; } Numbers;
kernel void total(global const uchar *bytes, int n, global int *y) {
  global const Vectors *message = (global const Vectors *)bytes;
  int4 sum = 0;
  for (int i = 0; i < n; i++) sum = sum * 3 + message->items[i];
  vstore4(sum, 0, y);
}
kernel void last(global const uchar *bytes, int n, global int *y) { *y = ((global const Numbers *)bytes)->items[n - 1]; }

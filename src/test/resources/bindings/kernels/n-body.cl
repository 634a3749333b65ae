#include "shapes.h"
#define T float
#include "scale.cl"

struct __attribute__((packed)) wire { char tag; uint new; short tail __attribute__((aligned(4))); };
typedef struct __attribute__((aligned(64))) {
  bool alive;
  union { int whole; float part; } either;
  struct { uchar N, n; } inner;
  int2 corners[2][2];
  struct wire wires[2];
  enum { RED, GREEN } colour;
  point_t point;
} Object;

// Moves each point, in C:\users, by */ a step.
// @param step how far
__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void
move_all(global point_t *points, float3 step, local int *dev, uchar times) {
  points[get_global_id(0)].position += step * scaled(times);
}

kernel void close(global Object *all, struct wire class, global void *any) {
  all->wires[1] = class;
  all->point.position.y = all->corners[1][1].y + all->inner.n + all->colour + all->alive;
}

kernel void others(read_only image2d_t picture, sampler_t how, read_only pipe point_t more) {}

// TV-L1 optical flow (Zach, Pock and Bischof), with one work-item for each pixel.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
typedef double4 real4;
#else
typedef float real;
typedef float2 real2;
typedef float4 real4;
#endif

#define LAMBDA ((real)40)
#define THETA ((real)0.3f)
#define TAU ((real)0.25f)

// Declares a function that interpolates in a picture of any element, and repeats its border.
#define BILINEAR(name, Element, Result)                                                         \
  Result name(global const Element *picture, int width, int height, real x, real y) {           \
    x = clamp(x, (real)0, (real)(width - 1));                                                   \
    y = clamp(y, (real)0, (real)(height - 1));                                                  \
    int left = x, top = y, right = min(left + 1, width - 1), bottom = min(top + 1, height - 1); \
    real s = x - left, t = y - top;                                                             \
    return (1 - t) * ((1 - s) * picture[top * width + left] + s * picture[top * width + right]) \
           + t * ((1 - s) * picture[bottom * width + left] + s * picture[bottom * width + right]); \
  }
BILINEAR(grey_at, float, real)
BILINEAR(flow_at, real2, real2)

kernel void halve(global const float *large, int width, int height, global float *small) {
  int x = get_global_id(0), y = get_global_id(1);
  real sum = 0;
  for (int i = 0; i < 4; i++) sum += grey_at(large, width, height, 2 * x - 0.5f + i % 2 * 2, 2 * y - 0.5f + i / 2 * 2);
  small[y * get_global_size(0) + x] = sum / 4;
}

kernel void enlarge(global const real2 *coarse, int width, int height, global real2 *fine) {
  int x = get_global_id(0), y = get_global_id(1);
  fine[y * get_global_size(0) + x] = 2 * flow_at(coarse, width, height, (x - 0.5f) / 2, (y - 0.5f) / 2);
}

// Each half of an iteration reads what the neighbours wrote in the other, also across work-groups.
kernel void solve(global const float *first, global const float *second, global real2 *flow, global real4 *dual,
                  int warps, int iterations) {
  int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
  int i = y * width + x;
  for (int warp = 0; warp < warps; warp++) {
    real2 to = (real2)(x, y) + flow[i];
    real2 slope = (real2)(grey_at(second, width, height, to.x + 1, to.y) - grey_at(second, width, height, to.x - 1, to.y),
                          grey_at(second, width, height, to.x, to.y + 1) - grey_at(second, width, height, to.x, to.y - 1)) / 2;
    bool inside = to.x >= 0 && to.y >= 0 && to.x <= width - 1 && to.y <= height - 1;
    real offset = grey_at(second, width, height, to.x, to.y) - first[i] - dot(slope, flow[i]);
    for (int iteration = 0; iteration < iterations; iteration++) {
      real pull = inside ? (offset + dot(slope, flow[i])) / (dot(slope, slope) + 1e-9f) : 0;
      real2 divergence = dual[i].xy + dual[i].zw;
      if (x > 0) divergence -= dual[i - 1].xy;
      if (y > 0) divergence -= dual[i - width].zw;
      flow[i] += THETA * divergence - clamp(pull, -LAMBDA * THETA, LAMBDA * THETA) * slope;
      grid_barrier();
      real2 dx = x + 1 < width ? flow[i + 1] - flow[i] : (real2)0;
      real2 dy = y + 1 < height ? flow[i + width] - flow[i] : (real2)0;
      real2 damping = 1 + TAU / THETA * sqrt(dx * dx + dy * dy);
      dual[i] = (dual[i] + TAU / THETA * (real4)(dx, dy)) / damping.xyxy;
      grid_barrier();
    }
  }
}

kernel void narrow(global const real2 *flow, global float2 *result) {
  result[get_global_id(0)] = convert_float2(flow[get_global_id(0)]);
}

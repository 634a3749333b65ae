// Total-variation denoising by Chambolle's projection. The range is width x height x planes.
#define X get_global_id(0)
#define Y get_global_id(1)
#define WIDTH get_global_size(0)
#define HEIGHT get_global_size(1)
#define HERE ((get_global_id(2) * HEIGHT + Y) * WIDTH + X)

// Moves the dual field (px, py) along the picture's gradient.
kernel void gradient(global const float *smooth, global float *px, global float *py) {
  size_t i = HERE;
  float dx = X + 1 < WIDTH ? smooth[i + 1] - smooth[i] : 0.0f;
  float dy = Y + 1 < HEIGHT ? smooth[i + WIDTH] - smooth[i] : 0.0f;
  float damping = 1.0f + TAU / WEIGHT * sqrt(dx * dx + dy * dy);
  px[i] = (px[i] + TAU / WEIGHT * dx) / damping;
  py[i] = (py[i] + TAU / WEIGHT * dy) / damping;
}

kernel void divergence(global const float *px, global const float *py, global float *div) {
  size_t i = HERE;
  div[i] = px[i] - (X > 0 ? px[i - 1] : 0.0f) + py[i] - (Y > 0 ? py[i - WIDTH] : 0.0f);
}

kernel void update(global const float *given, global const float *div, global float *smooth) {
  size_t i = HERE;
  smooth[i] = given[i] + WEIGHT * div[i];
}

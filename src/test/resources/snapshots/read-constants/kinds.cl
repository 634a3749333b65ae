// target: faulty
constant float step = 0.1;
constant float weights[3] = {step, 2 * step};
constant struct { short n[2]; } sizes = {{70000, 3}};
constant float *constant first = &weights[0];
constant float2 pair = (float2)(step, 2);
kernel void scale(global float *y) {
  constant float sum = weights[1] + weights[2] + sizes.n[0];
  constant float half_sum = sum / 2;
  y[0] = half_sum + step + *first + pair.x;
}

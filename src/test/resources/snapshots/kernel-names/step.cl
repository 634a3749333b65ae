kernel void step(global float *y) { *y = step(1.0f, *y); }

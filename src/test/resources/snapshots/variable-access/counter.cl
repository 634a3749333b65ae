global int launches;
kernel void count(void) { launches++; }

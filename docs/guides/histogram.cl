// The kernel of finding-a-bug.md, with its three bugs. It should count scores of 0 to 100 in 10 bins.
kernel void count(global const int *scores, global int *bins) {
  int bin;
  bin += scores[get_global_id(0)] / 10;
  bins[bin]++;
}

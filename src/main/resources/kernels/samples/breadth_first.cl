// One level of a breadth-first search. The edges of node n are targets[starts[n]] up to targets[starts[n + 1]].
kernel void expand(global const int *starts, global const int *targets, global int *distances, int level,
                   read_only pipe int frontier, write_only pipe int next) {
  int node;
  if (read_pipe(frontier, &node) != 0) return;
  for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
    int target = targets[edge];
    if (atomic_cmpxchg(distances + target, -1, level) == -1) write_pipe(next, &target);
  }
}

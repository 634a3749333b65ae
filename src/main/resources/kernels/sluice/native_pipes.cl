// The host's access to a native pipe, whose packets have BYTES bytes.
typedef struct {
  uchar bytes[BYTES];
} packet;

kernel void put(write_only pipe packet p, global packet *data, int count) {
  for (int i = 0; i < count; i++) write_pipe(p, data + i);
}

kernel void get(read_only pipe packet p, global packet *data, int count) {
  for (int i = 0; i < count; i++) read_pipe(p, data + i);
}

kernel void size(read_only pipe packet p, global int *count) { *count = get_pipe_num_packets(p); }

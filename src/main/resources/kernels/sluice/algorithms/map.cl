kernel void map(ulong count, global OUT *out INPUTS) {
  ulong at = get_global_id(0);
  if (at < count) PUT(out, at, VALUE(at));
}

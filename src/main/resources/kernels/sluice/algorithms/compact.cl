// `ends` is the inclusive scan of a flag for each element.
kernel void compact(global const V *in, ulong count, global const uint *ends, global V *out) {
  ulong i = get_global_id(0);
  if (i < count && ends[i] != (i > 0 ? ends[i - 1] : 0)) out[ends[i] - 1] = in[i];
}

void show(volatile local uint *slots) { slots[get_sub_group_local_id()] = 1; }
__attribute__((intel_reqd_sub_group_size(4))) kernel void lanes(global uint *y) {
  local uint slots[4];
  show(slots);
  y[0] = slots[0];
}

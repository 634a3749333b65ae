// Each kernel runs over 16 work-items in groups of 8. x holds 0, 1, 2 ... 63, y has 64 zeros, and nothing has written z.
// A comment at the end of a line has words that the report of that line must hold. A kernel without one is correct.
#define KERNEL(name) kernel void name(global const int *x, global int *y, global int *z, local int *given)
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
typedef struct { int a; float b; } pair;

// Races in local memory.
KERNEL(no_barrier) { local int t[8]; t[L] = I; y[I] = t[7 - L]; }  // race 't'
KERNEL(no_barrier_in_argument) { given[L] = I; y[I] = given[(L + 1) % 8]; }  // race 'given'
KERNEL(tile_reloaded) { local int t[8]; for (int r = 0; r < 2; r++) { t[L] = x[I] + r; MEET; y[I] += t[7 - L]; } }  // race
KERNEL(sum_without_barrier) { local int t[8]; t[L] = x[I]; MEET; for (int s = 4; s; s /= 2) if (L < s) t[L] += t[L + s]; y[I] = t[L]; }  // race
KERNEL(scan_in_place) { local int t[8]; t[L] = x[I]; MEET; for (int s = 1; s < 8; s *= 2) { if (L >= s) t[L] += t[L - s]; MEET; } y[I] = t[L]; }  // race
KERNEL(global_fence_only) { local int t[8]; t[L] = I; barrier(CLK_GLOBAL_MEM_FENCE); y[I] = t[7 - L]; }  // race
KERNEL(shared_scalar) { local int s; s = L; MEET; y[I] = s; }  // race 's'
KERNEL(shared_counter) { local int s; if (!L) s = 0; MEET; s++; MEET; y[I] = s; }  // race 's'
KERNEL(bins_cleared_late) { local int s; if (!L) s = 0; atomic_inc(&s); MEET; y[I] = s; }  // race
KERNEL(count_read_early) { local int s; if (!L) s = 0; MEET; atomic_inc(&s); y[I] = s; }  // race
KERNEL(transposed) { local int t[2][4]; t[L / 4][L % 4] = I; y[I] = t[L % 2][L / 2]; }  // race
void put(local int *p, int v) { *p = v; }  // race
KERNEL(in_a_helper) { local int t[8]; put(t + L / 2, I); MEET; y[I] = t[L / 2]; }
KERNEL(field_of_a_tile) { local pair t[8]; t[L].a = I; y[I] = t[7 - L].a; }  // race
KERNEL(volatile_tile) { volatile local int t[8]; t[L] = I; MEET; if (L < 4) t[L] += t[L + 1]; y[I] = t[L]; }  // race

// Races in global memory.
KERNEL(all_in_one_place) { y[0] = I; }  // race 'y' index 0
KERNEL(scatter) { y[x[I] / 2] = I; }  // race
KERNEL(plain_sum) { y[0] += x[I]; }  // race
KERNEL(stencil_in_place) { y[I + 1] = y[I] + y[I + 2] + 1; }  // race
KERNEL(across_groups) { y[I] = I + 1; barrier(CLK_GLOBAL_MEM_FENCE); y[16 + I] = y[15 - I]; }  // race another work-group
KERNEL(local_fence_only) { y[I] = I + 1; MEET; y[16 + I] = y[I ^ 1]; }  // race no barrier
KERNEL(one_of_each_group) { if (!L) y[3] = I; }  // race index 3 (0, 0, 0) (8, 0, 0)
KERNEL(overlapping_vectors) { vstore4((int4)(I), 0, y + 2 * I); }  // race
KERNEL(different_halves) { vstore_half((float)I, 0, (global half *)y); }  // race
KERNEL(byte_of_a_word) { if (I == 2) y[0] = 5; if (I == 9) ((global char *)y)[2] = 1; }  // race
KERNEL(cleared_while_counting) { if (!I) y[0] = 0; atomic_add(y, x[I]); }  // race
KERNEL(through_a_pointer) { global int *p = I < 8 ? y + I : y + 15 - I; *p = I; }  // race
KERNEL(local_fence_in_a_loop) { for (int r = 0; r < x[1]; r++) { y[I] = I + 1; MEET; y[16 + I] = y[I ^ 1]; } }  // race no barrier
KERNEL(zeros_in_two_lanes) { if (I == 1) ((global int2 *)y)->x = 0; if (I == 9) ((global int2 *)y)->y = 0; }  // race
KERNEL(read_by_many) { int v = y[40]; barrier(CLK_GLOBAL_MEM_FENCE); if (I == 15) y[40] = v + 1; }  // race

// Memory that nothing has written.
KERNEL(half_a_tile) { local int t[8]; if (L < x[6]) t[L] = I; MEET; y[I] = t[7 - L]; }  // nothing 't'
KERNEL(blank_argument) { y[I] = given[L]; }  // nothing 'given'
KERNEL(bins_never_cleared) { local int t[4]; atomic_inc(t + L % 4); MEET; y[I] = t[L % 4]; }  // nothing
KERNEL(blank_buffer) { y[I] = z[I]; }  // nothing 'z'
KERNEL(added_to_blank) { z[I] += x[I]; }  // nothing 'z'
KERNEL(sum_never_started) { int s; for (int i = 0; i < x[4]; i++) s += x[i]; y[I] = s; }  // nothing 's'
KERNEL(set_in_one_branch) { int v; if (x[I] != 5) v = 1; y[I] = v; }  // nothing 'v' (5, 0, 0)
KERNEL(private_array) { int a[4]; for (int i = 0; i < x[3]; i++) a[i] = i; y[I] = a[x[I] % 4]; }  // nothing 'a' index 3
KERNEL(missing_field) { pair p; if (x[1]) p.b = 1; else p.a = 2; y[I] = p.a; }  // nothing 'p'
void set_if(int *p, int c) { if (c) *p = 1; }
KERNEL(helper_sets_some) { int v; set_if(&v, x[I]); y[I] = v; }  // nothing 'v' (0, 0, 0)
KERNEL(declared_anew) { for (int r = 0; r < x[2]; r++) { int v; if (!r) v = 1; y[I] += v; } }  // nothing 'v'
KERNEL(anew_at_a_barrier) { for (int r = 0; r < x[2]; r++) { int v; if (!r) v = 1; MEET; y[I] += v; } }  // nothing 'v'
KERNEL(missing_lane) { int2 v; if (x[1]) v.x = 1; else v.y = 1; y[I] = v.y; }  // nothing 'v'
KERNEL(missing_case) { int v; switch (x[I] % 3) { case 0: v = 1; break; case 1: v = 2; } y[I] = v; }  // nothing 'v'

// Divisions by zero.
KERNEL(stored_quotient) { y[I] = 12 / x[I]; }  // divides (0, 0, 0)
KERNEL(kept_remainder) { int r = 12 % (x[I] - 3); int twice = 2 * r; y[I] = twice; }  // divides (3, 0, 0)
KERNEL(quotient_decides) { int q = 12; q /= x[I]; if (q > 2) y[I] = 1; }  // divides
KERNEL(wrong_selection) { y[I] = select(12 / x[I], 0, x[I]); }  // divides
KERNEL(passed_along) { int q, r; q = r = 12 / x[I], q++; y[I] = ({ r = q; }); }  // divides (0, 0, 0)
KERNEL(lane_of_zero) { vstore2((int2)(6) / (int2)(1, x[I]), I, y); }  // divides

// What checked mode finds too.
KERNEL(past_the_end) { y[I] = x[4 * I + 4]; }  // index 64 length
KERNEL(past_the_tile) { local int t[8]; t[L + 1] = I; MEET; y[I] = L ? t[L] : 0; }  // index 8 length
KERNEL(misaligned) { y[I] = *(global const int *)((global const char *)x + I); }  // aligned
KERNEL(case_in_a_loop) { int a[4] = {0}, i = x[9]; switch (x[1]) case 0: for (i = 0; i < 4; i++) { switch (i) default:; case 1: y[I] = a[i]; } }  // index 9 length
KERNEL(lone_barrier) { if (x[L] < 4) MEET; y[I] = 1; }  // only some
KERNEL(left_early) { if (x[I] == 8) return; MEET; y[I] = 1; }  // only some
KERNEL(false_assertion) { assert(x[I] < 15); }  // assertion (15, 0, 0)

// Correct kernels.
KERNEL(mirror) { local int t[8]; t[L] = I; MEET; y[I] = t[7 - L]; }
KERNEL(sum) { given[L] = x[I]; for (int s = 4; s; s /= 2) { MEET; if (L < s) given[L] += given[L + s]; } if (!L) y[I] = given[0]; }
KERNEL(histogram) { local int t[4]; if (L < 4) t[L] = 0; MEET; atomic_inc(t + x[I] % 4); MEET; if (L < 4) atomic_add(y + L, t[L]); }
KERNEL(same_flag) { if (x[I] > 3) y[0] = 1; }
KERNEL(neighbouring_bytes) { ((global char *)y)[I] = I; }
KERNEL(within_a_group) { y[I] = I; barrier(CLK_GLOBAL_MEM_FENCE); y[16 + I] = y[I ^ 1]; }
KERNEL(written_first) { z[I] = I; y[I] = z[I]; }
KERNEL(copied_in) { local int t[8]; event_t e = async_work_group_copy(t, x, 8, 0); wait_group_events(1, &e); y[I] = t[7 - L]; }
KERNEL(set_by_a_builtin) { float whole; y[I] = fract(x[I] / 4.0f, &whole) + whole; }
KERNEL(shift_register) { int r[4]; for (int n = 0; n < x[6]; n++) { for (int k = 3; k; k--) r[k] = r[k - 1]; r[0] = n; } y[I] = r[3]; }
KERNEL(padded_struct) { struct { char c; int v; } a, b; a.c = 1; a.v = 2; b = a; y[I] = b.c + b.v; }
KERNEL(components) { int2 v; v.x = 1; v.y = I; vstore2(v, I, y); }
KERNEL(unused_quotient) { int q = 12 / x[I]; if (x[I]) y[I] = q; }
KERNEL(selected_quotient) { y[I] = select(0, 12 / x[I], x[I]) + (x[I] ? 12 / x[I] : 0); }
KERNEL(barriers_by_data) { local int t[8]; for (int r = 0; r < x[3 + get_group_id(0)]; r++) { t[L] = r; MEET; y[I] += t[7 - L]; MEET; } }
KERNEL(aligned_cast) { ((global int4 *)y)[I] = *(global const int4 *)(x + 4 * x[I]); }
KERNEL(quotient_in_a_macro) { int q, r = ({ 12 / x[I]; }); assert(({ q = 12 / x[4]; }) == 3); if (x[I]) y[I] = r; }
KERNEL(stepped_quotient) { int q, r; q = 12 / x[I], r = 12 % x[I]; q++; (void)q; int2 v = (int2)(q, r); if (x[I]) y[I] = v.x; }
KERNEL(dropped_lane) { y[I] = ((int2)(12) / (int2)(x[1], x[0])).x; }
KERNEL(marked_as_unused) { int v; (void)v; }
KERNEL(address_as_a_number) { assert(as_ulong(y + 64) - as_ulong(y) == 256); }
KERNEL(same_vectors) { vstore4((int4)(0, 1, 2, 3) + I, 0, y + I); y[I] = I; ((global int4 *)y)[8].y = 7; }
KERNEL(same_halves) { vstore_half(1.0f, 0, (global half *)y); vstore_half2_rtz((float2)(x[1], 2), 1, (global half *)y); }
KERNEL(same_but_for_padding) { struct padded { char c; int v; } p; *(int *)&p = I << 8; p.c = 1; p.v = 2; *(global struct padded *)y = p; }
KERNEL(last_one_sums) { y[16 + I] = 1; if (atomic_fetch_add((global atomic_int *)y, 1) == 15) for (int i = 0; i < 16; i++) y[1] += y[16 + i]; }
KERNEL(true_assertion) { assert(x[I] == I && y); }

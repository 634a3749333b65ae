// The names that Intel's header of this name declares, for 1 to 64 bits: int10_t, uint10_t and so on.
#pragma once

#define SLUICE_WIDTH(bits)          \
  typedef ap_int<bits> int##bits##_t; \
  typedef ap_uint<bits> uint##bits##_t;
#define SLUICE_FIVE(a, b, c, d, e) SLUICE_WIDTH(a) SLUICE_WIDTH(b) SLUICE_WIDTH(c) SLUICE_WIDTH(d) SLUICE_WIDTH(e)
#define SLUICE_TEN(t) SLUICE_FIVE(t##0, t##1, t##2, t##3, t##4) SLUICE_FIVE(t##5, t##6, t##7, t##8, t##9)

SLUICE_FIVE(1, 2, 3, 4, 5) SLUICE_WIDTH(6) SLUICE_WIDTH(7) SLUICE_WIDTH(8) SLUICE_WIDTH(9)
SLUICE_TEN(1) SLUICE_TEN(2) SLUICE_TEN(3) SLUICE_TEN(4) SLUICE_TEN(5)
SLUICE_FIVE(60, 61, 62, 63, 64)

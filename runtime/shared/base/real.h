/* Doubles as bits, and as text that reads back to the same value, in any locale. */
#ifndef INSTR_BASE_REAL_H
#define INSTR_BASE_REAL_H

#include <stddef.h>
#include <stdint.h>

union real_bits {
  double real;
  uint64_t bits;
};

static inline double real_of_bits(uint64_t bits) { return (union real_bits){.bits = bits}.real; }
static inline uint64_t bits_of_real(double real) { return (union real_bits){.real = real}.bits; }

enum { REAL_TEXT_SIZE = 32 };

/* Writes what %g would if that is enough, or else the first of %.15g, %.16g and
   %.17g that is. Returns the length. `text` is ended by a zero byte. */
size_t format_real(char text[REAL_TEXT_SIZE], double value);

#endif

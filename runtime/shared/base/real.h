/* Doubles as text that reads back to the same value, in any locale. */
#ifndef INSTR_BASE_REAL_H
#define INSTR_BASE_REAL_H

#include <stddef.h>

enum { REAL_TEXT_SIZE = 32 };

/* Writes what %g would if that is enough, or else the first of %.15g, %.16g and
   %.17g that is. Returns the length. `text` is ended by a zero byte. */
size_t format_real(char text[REAL_TEXT_SIZE], double value);

#endif

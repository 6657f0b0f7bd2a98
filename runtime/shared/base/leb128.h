/* Numbers as unsigned LEB128, which the file format and the unwind tables use. */
#ifndef INSTR_BASE_LEB128_H
#define INSTR_BASE_LEB128_H

#include "shared/base/span.h"

#include <stdint.h>

enum { LONGEST_NUMBER = 10 };

static inline unsigned char *put_number(unsigned char *out, uint64_t number) {
  for (; __builtin_expect(number >= 0x80, 0); number >>= 7)
    *out++ = (unsigned char)(number | 0x80);
  *out++ = (unsigned char)number;
  return out;
}

/* Gives UINT64_MAX at the end, and for a number above INT64_MAX. */
static inline uint64_t take_number(struct span *rest) {
  uint64_t number = 0;
  for (int shift = 0; shift < 63 && rest->begin < rest->end; shift += 7) {
    unsigned char byte = (unsigned char)*rest->begin++;
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return number;
  }
  return UINT64_MAX;
}

#endif

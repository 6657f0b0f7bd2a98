/* Looks at eight bytes of text at once. Both processors are little-endian, so the first byte is the
   lowest. */
#ifndef INSTR_BASE_WORD_H
#define INSTR_BASE_WORD_H

#include <stddef.h>
#include <stdint.h>

#define EACH_BYTE(byte) (UINT64_MAX / 255 * (byte))

static inline uint64_t word_at(const void *bytes) {
  uint64_t word;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}

/* Sets the high bit of the first byte that is below `limit`, which is at most 128. It may set that
   of later bytes too, whatever they are. */
static inline uint64_t mark_below(uint64_t word, unsigned limit) {
  return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* Sets the high bit of each zero byte, and no other. */
static inline uint64_t mark_zeros(uint64_t word) {
  return ~(((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | word) & EACH_BYTE(0x80);
}

/* The place of the first byte that is not zero. There must be one. */
static inline size_t first_marked(uint64_t marks) { return (unsigned)__builtin_ctzll(marks) / 8; }

#endif

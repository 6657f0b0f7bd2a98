#include "shared/base/hash.h"

#include "shared/base/word.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size) {
  const unsigned char *next = bytes;
  uint64_t hash = mix(seed, size + 1);
  size_t left = size % sizeof hash;
  for (const unsigned char *end = next + (size - left); next < end; next += sizeof hash)
    hash = mix(hash, word_at(next));
  if (size > sizeof hash && left)
    return mix(hash, word_at(next + left - sizeof hash) >> 8 * (sizeof hash - left));
  uint64_t last = 0;
  while (left--)
    last = last << 8 | next[left];
  return mix(hash, last);
}

uint64_t hash_string(uint64_t seed, const char *text) {
  return hash_bytes(seed, text, strlen(text));
}

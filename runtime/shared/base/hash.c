#include "shared/base/hash.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size) {
  const char *next = bytes;
  uint64_t hash = mix(seed, size + 1);
  uint64_t word;
  for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
    memcpy(&word, next, sizeof word);
    hash = mix(hash, word);
  }
  word = 0;
  memcpy(&word, next, size);
  return mix(hash, word);
}

uint64_t hash_string(uint64_t seed, const char *text) {
  return hash_bytes(seed, text, strlen(text));
}

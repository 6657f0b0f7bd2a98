/* A quick 64-bit hash. It is the file format's checksum, so it cannot change. */
#ifndef INSTR_BASE_HASH_H
#define INSTR_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);
uint64_t hash_string(uint64_t seed, const char *text);

#endif

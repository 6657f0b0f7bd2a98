/* When a file was made. */
#ifndef INSTR_BASE_BIRTH_H
#define INSTR_BASE_BIRTH_H

#include <stdint.h>
#include <sys/stat.h>

/* In microseconds since 1970, or 0 if the file system does not say. */
static inline uint64_t birth_of(const struct statx *status) {
  return status->stx_mask & STATX_BTIME
             ? (uint64_t)status->stx_btime.tv_sec * 1000000 + status->stx_btime.tv_nsec / 1000
             : 0;
}

#endif

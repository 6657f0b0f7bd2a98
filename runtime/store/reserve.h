/* The reserve is space at the end of the live data file, mapped beforehand. A process that can no
   longer open its file, as after setuid or chroot, adds chunks there with no descriptor.
   It is a hole, which takes no disk space until it is used. */
#ifndef INSTR_STORE_RESERVE_H
#define INSTR_STORE_RESERVE_H

#include "shared/rows/format.h"

struct reserve {
  size_t wanted_size;
  char *file; /* all of it, from its start */
  size_t size;
};

/* From INSTR_RESERVE, or from what the program looks likely to do. */
void reserve_choose_size(struct reserve *reserve);

/* If this fails, the size is zero. Signals must be blocked. */
void reserve_open(struct reserve *reserve, long file);
void reserve_close(struct reserve *reserve);

/* Copies a chunk to `offset`, which no one else may have been given. With
   `map_back`, the copy then takes its place in memory. */
bool reserve_put(const struct reserve *reserve, uint64_t offset, struct chunk *chunk, size_t size,
                 bool map_back);

#endif

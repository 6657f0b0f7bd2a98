/* A module's names, and their packed form in a file. There each number and string is given by how
   it differs from an earlier one. docs/format.md has the layout. */
#ifndef INSTR_ROWS_PACKING_H
#define INSTR_ROWS_PACKING_H

#include "shared/base/leb128.h"
#include "shared/base/arena.h"
#include "shared/rows/format.h"

struct slot_use {
  uint32_t slot;
  uint32_t record; /* an offset into the records */
};

struct module_names {
  struct span records;
  const struct slot_use *uses; /* in the order of their slots */
  size_t use_count;
};

/* The most bytes that names_pack can write. */
size_t names_pack_limit(const struct module_names *names);
/* Returns the end of what it wrote. */
unsigned char *names_pack(const struct module_names *names, unsigned char *out);

/* Takes any kind of chunk that holds names. The result may point into the chunk. Returns false if
   the chunk is damaged or the arena has failed. */
bool names_unpack(struct module_names *names, const struct chunk *chunk, struct arena *arena);

#endif

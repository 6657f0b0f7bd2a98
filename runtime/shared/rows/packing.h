/* A large module's description, with each number and string given by how it differs from the one
   before. docs/format.md has the layout. */
#ifndef INSTR_ROWS_PACKING_H
#define INSTR_ROWS_PACKING_H

#include "shared/base/arena.h"
#include "shared/rows/format.h"

/* Returns the size of the packed payload, and writes that unless `out` is NULL. Returns 0 if
   a reader would refuse it. */
size_t module_pack(const struct chunk *module, unsigned char *out);

/* Returns a CHUNK_MODULE, or NULL if the chunk is damaged or the arena has failed. */
struct chunk *module_unpack(const struct chunk *packed, struct arena *arena);

#endif

/* Turns a process's live data into snapshot rows. The process may still be
   writing it. Each call returns NULL, or says what is wrong with the data and
   leaves the snapshot as it was. */
#ifndef INSTR_ROWS_READER_H
#define INSTR_ROWS_READER_H

#include "shared/rows/format.h"
#include "shared/rows/snapshot.h"

/* Says what can be seen of a process that has recorded no end. */
typedef enum process_state process_probe(const struct profile_header *header);

/* Reads a whole file. `bytes` is aligned to 8, and `probe` may be NULL. */
const char *profile_read_file(struct snapshot *snapshot, const void *bytes, size_t size,
                              process_probe *probe);

/* Reads chunks that are in memory. Reorders `chunks`, an array of pointers to
   struct chunk. */
const char *profile_read_chunks(struct snapshot *snapshot, const struct profile_header *header,
                                enum process_state seen, void **chunks, size_t count);

/* Set apart because a reader that races with the writer should try again. */
extern const char profile_is_truncated[];

#endif

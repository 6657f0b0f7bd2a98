/* Turns a process's live data into snapshot rows. The process may still be
   writing it. Each call returns NULL, or says what is wrong with the data and
   leaves the snapshot as it was. */
#ifndef INSTR_PROFILE_READER_H
#define INSTR_PROFILE_READER_H

#include "profile/format.h"
#include "profile/snapshot.h"

/* Reads a whole file. `bytes` is aligned to 8. */
const char *profile_read_file(struct snapshot *snapshot, const void *bytes, size_t size);

/* Reads chunks that are in memory. Reorders `chunks`, an array of pointers to
   struct chunk. */
const char *profile_read_chunks(struct snapshot *snapshot, const struct profile_header *header,
                                void **chunks, size_t count);

/* Its two halves, so that a program links only the first unless it has measures. One
   adds the process and its functions, and the other all the rest. With a NULL snapshot
   they only check. Otherwise they may have added rows before they fail. */
typedef const char *profile_reader(struct snapshot *snapshot, const struct profile_header *header,
                                   void **chunks, size_t count);
profile_reader profile_read_counts;
profile_reader profile_read_measures;

/* Set apart because a reader that races with the writer should try again. */
extern const char profile_is_truncated[];

#endif

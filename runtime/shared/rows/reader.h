/* Turns a process's live data into snapshot rows. The process may still be
   writing it. Each call returns NULL, or says what is wrong with the data and
   leaves the snapshot as it was. */
#ifndef INSTR_ROWS_READER_H
#define INSTR_ROWS_READER_H

#include "shared/rows/packing.h"
#include "shared/rows/snapshot.h"

/* Says what can be seen of a process that has recorded no end. */
typedef enum process_state process_probe(const struct profile_header *header);

/* A reader remembers the names of the modules that it has met. It lists a module's functions once,
   and after that a process costs only what it ran. So one reader suits one snapshot, unless it
   has `only_what_ran`. A zeroed reader is ready for use. */
struct profile_reader {
  process_probe *probe;
  /* Finds a names file, and gives it to profile_read_names. */
  const char *(*fetch_names)(struct profile_reader *reader, uint64_t key);
  bool only_what_ran; /* it leaves out all that follows from the names alone */

  struct arena arena;
  struct table known_names;
  size_t known_size;   /* about how many bytes those take */
  size_t largest_need; /* the most that one process has added to that */
};

/* Makes it forget the names. It may be used again. */
void profile_reader_clear(struct profile_reader *reader);

/* Reads a whole file. `bytes` is aligned to 8. */
const char *profile_read_file(struct profile_reader *reader, struct snapshot *snapshot,
                              const void *bytes, size_t size);

/* Reads chunks that are in memory. Reorders `chunks`, an array of pointers to
   struct chunk. */
const char *profile_read_chunks(struct profile_reader *reader, struct snapshot *snapshot,
                                const struct profile_header *header, enum process_state seen,
                                void **chunks, size_t count);

/* These give the reader a module's names: from a names file, or from memory that outlasts the
 * snapshot. */
const char *profile_read_names(struct profile_reader *reader, uint64_t key, const void *bytes,
                               size_t size);
const char *profile_learn_names(struct profile_reader *reader, uint64_t key,
                                const struct module_names *names);

/* Checks a file's header and lists its chunks, with a bundle's in place of that bundle. */
struct chunk_list {
  void **chunks;
  size_t count;
};
const char *profile_list_chunks(struct chunk_list *list, const void *bytes, size_t size,
                                struct arena *arena);

/* Set apart because a reader that races with the writer should try again. */
extern const char profile_is_truncated[];

#endif

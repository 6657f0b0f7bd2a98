/* The process's live data file. A chunk starts as private memory, and is then
   written to the file and mapped from it at the same address. If that fails it
   stays private, so counting and the reports at exit go on as before. */
#ifndef INSTR_CORE_STORE_H
#define INSTR_CORE_STORE_H

#include "core/run_folder.h"

#include <stdbool.h>

struct store {
  struct profile_header *header;
  uint64_t phase_started; /* monotonic microseconds, at the start or the last reset */
  size_t page_size;
  struct run_folder folder;
  const char *stem; /* NULL if there is no run folder */
  const char *path; /* NULL if there is no file */
  uint64_t device;
  uint64_t inode;
  atomic_bool names_missing; /* so further counts could not be read back */
  atomic_bool complained;
};

/* Creates the run folder and the file, once. Needs the lock. */
void store_open(void);
/* Gives a forked child a file of its own. Needs the lock. */
void store_open_for_child(void);

/* Says that `path` cannot be written, unless something like it has been said. */
void store_complain(const char *path, int error_number);
void store_note_no_memory(void);

/* The rest need no lock, but signals must be blocked. */

/* Returns a zeroed private chunk, or NULL. */
struct chunk *chunk_create(enum chunk_kind kind, uint32_t module, size_t payload_size);
void chunk_destroy(struct chunk *chunk);
/* Adds the chunk to the file. No other thread may be using it. Its checksum stays zero
   if that fails. */
void chunk_publish(struct chunk *chunk);
/* Adds the chunk to a list that other threads may be adding to. */
void chunk_push(_Atomic(struct chunk *) *newest, struct chunk *chunk);
/* Makes the address of `chunk` hold `fresh`, a private chunk of the same size. */
void chunk_replace(struct chunk *chunk, struct chunk *fresh);

#endif

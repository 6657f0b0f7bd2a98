/* The process's live data file. A chunk starts as private memory, and is then
   written to the file and mapped from it at the same address. If that fails it
   stays private, so counting and the reports at exit go on as before. */
#ifndef INSTR_CORE_STORE_H
#define INSTR_CORE_STORE_H

#include "core/room.h"
#include "core/run_folder.h"

#include <stdbool.h>

struct store {
  struct profile_header *header;
  /* The same, except in a *guest*: a forked child that could make no file, and so adds
     its counts to an ancestor's. Only the modules from before that fork are known there. */
  struct profile_header *file_header;
  uint32_t last_inherited_module;
  int error_at_fork;
  uint64_t phase_started; /* monotonic microseconds, at the start or the last reset */
  size_t page_size;
  struct run_folder folder;
  const char *stem; /* of its files' names; NULL if there is no run folder */
  const char *path; /* NULL if there is no file */
  uint64_t device;
  uint64_t inode;
  struct room room;
  atomic_bool names_missing; /* so further counts could not be read back */
  atomic_bool complained;
};

static inline bool store_is_guest(const struct store *store) {
  return store->path && store->header != store->file_header;
}

/* Creates the run folder and the file, once. Needs the lock. */
void store_open(void);
/* Gives a forked child a file of its own. Needs the lock. */
void store_open_for_child(void);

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

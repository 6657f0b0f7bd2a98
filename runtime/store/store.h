/* The process's live data file. A chunk starts as private memory, and is then
   written to the file and mapped from it at the same address. If that fails it
   stays private, so counting and the reports at exit go on as before. */
#ifndef INSTR_STORE_STORE_H
#define INSTR_STORE_STORE_H

#include "os/state.h"
#include "shared/rows/reader.h"
#include "store/ledger.h"
#include "store/reserve.h"
#include "store/run_folder.h"

#include <stdbool.h>

struct store {
  struct profile_header *header;
  /* The same, unless the file is *borrowed*: a forked child that could make no file adds its
     counts to an ancestor's. Only the modules from before that fork are known there. */
  struct profile_header *file_header;
  struct profile_header *parent_header; /* the `file_header` from before the fork, or NULL */
  uint32_t last_inherited_module;
  int error_at_fork;
  uint64_t phase_started; /* monotonic microseconds, at the start or the last reset */
  struct run_folder folder;
  const char *stem; /* of its files' names; NULL if there is no run folder */
  const char *path; /* NULL if there is no file */
  uint64_t device;
  uint64_t inode;
  struct reserve reserve;
  atomic_bool names_missing; /* so further counts could not be read back */
  atomic_bool complained;
  bool is_compacted;
  _Atomic uint32_t last_number; /* of those given to modules and trees */
  struct ledger ledger;
  _Atomic(struct chunk *) other_chunks; /* all that are neither the ledger's nor a module's */
};

/* The process's, which the layer above finds. */
extern HIDDEN struct store *store;

static inline bool store_is_borrowed(void) {
  return store->path && store->header != store->file_header;
}

/* Creates the run folder and the file, once. Needs the lock. */
void store_open(const char *program);
/* Gives a forked child a file of its own. Needs the lock. */
void store_open_for_child(void);

/* Whether the file is large, is still there, and has no other writer that is known. */
bool store_may_compact(void);
/* Puts a compact file in its place (shared/rows/compact.h), if it holds just these chunks. If that
   succeeds, the blocks and baselines in the list are in no file, and their counts are among
   `other_chunks`. Needs the lock, and nothing else may be counting. */
bool store_compact(const struct chunk_list *list);

void store_note_no_memory(void);
/* Marks the counts as incomplete, since two threads of control may have added to one block. */
void store_note_race(const char *cause);
/* Says so if the file has been deleted. */
void store_check_file(void);

/* The rest need no lock, but signals must be blocked. */

/* Says that counts will be missing, unless the process has said so before. */
void store_complain(const char *path, int error_number);
/* Returns a new descriptor of the live data file, or a negated errno value. */
long store_open_file(void);
/* Puts part of that file at this address. Returns zero or an errno value. */
int map_in_place(void *address, size_t size, long file, uint64_t offset);

/* Returns the first of a batch of zeroed private chunks, or NULL. A batch is one mapping. */
struct chunk *chunks_create(enum chunk_kind kind, uint32_t module, size_t payload_size,
                            size_t count);
struct chunk *chunk_in_batch(struct chunk *first, size_t index);
/* Adds chunks to the file. No other thread may be using them. Their checksums stay zero
   if that fails. */
void chunks_publish(struct chunk *chunk, size_t count);
/* Makes these bytes of a CHUNK_PAGED_COUNTS part of the file, if they are in a hole. Until the
   chunk is published, there is no need to ask the kernel. Returns false if the disk is full.
   Signals need not be blocked. */
bool chunk_claim(struct chunk *chunk, size_t offset, size_t size, bool asks_kernel);
/* If the chunk starts a batch, puts private zeros in place of that. */
void chunks_forget(struct chunk *first);

static inline struct chunk *chunk_create(enum chunk_kind kind, uint32_t module,
                                         size_t payload_size) {
  return chunks_create(kind, module, payload_size, 1);
}
static inline void chunk_publish(struct chunk *chunk) { chunks_publish(chunk, 1); }
void chunk_destroy(struct chunk *chunk);
/* For a private chunk that is a batch of its own. */
void chunk_shrink(struct chunk *chunk, size_t payload_size);
/* Adds the chunk to a list that other threads may be adding to. */
void chunk_push(_Atomic(struct chunk *) *newest, struct chunk *chunk);
/* Makes the address of `chunk` hold `fresh`, a private chunk of the same size. */
void chunk_replace(struct chunk *chunk, struct chunk *fresh);

#endif

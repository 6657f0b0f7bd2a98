/* Makes chunks, and adds them to the live data file. */
#include "os/message.h"
#include "os/pages.h"
#include "os/system.h"
#include "shared/rows/paged_counts.h"
#include "store/store.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

static size_t chunk_size(size_t payload_size) {
  return whole_pages(sizeof(struct chunk) + payload_size);
}

struct chunk *chunk_in_batch(struct chunk *first, size_t index) {
  return (struct chunk *)((char *)first + index * chunk_size(first->payload_size));
}

struct chunk *chunks_create(enum chunk_kind kind, uint32_t module, size_t payload_size,
                            size_t count) {
  struct chunk *first = pages_allocate(count * chunk_size(payload_size));
  for (size_t i = 0; first && i < count; i++) {
    struct chunk *chunk = chunk_in_batch(first, i);
    chunk->kind = kind;
    chunk->module = module;
    chunk->payload_size = payload_size;
    chunk->batch_size = i ? 0 : count;
  }
  return first;
}

void chunks_forget(struct chunk *first) {
  size_t size = first->batch_size * chunk_size(first->payload_size);
  if (size && SYSTEM(mmap, first, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
    required(NULL);
}

void chunk_destroy(struct chunk *chunk) { pages_free(chunk, chunk_size(chunk->payload_size)); }

void chunk_shrink(struct chunk *chunk, size_t payload_size) {
  size_t spare = chunk_size(chunk->payload_size) - chunk_size(payload_size);
  if (spare)
    pages_free((char *)chunk + chunk_size(payload_size), spare);
  chunk->payload_size = payload_size;
}

void chunk_push(_Atomic(struct chunk *) *newest, struct chunk *chunk) {
  struct chunk *older = *newest;
  do
    chunk->older = older;
  while (!atomic_compare_exchange_weak(newest, &older, chunk));
}

void chunk_replace(struct chunk *chunk, struct chunk *fresh) {
  if (move_pages_over(chunk, chunk_size(fresh->payload_size), fresh) != 0)
    required(NULL);
}

/* Writing every byte, zeros too, claims the disk space now. A write to a hole would bring SIGBUS
   if the disk had filled up, so the only holes are those that chunk_claim must fill first. */
static int write_batch(long file, struct chunk *first, size_t count, uint64_t offset) {
  size_t each = chunk_size(first->payload_size);
  int error = 0;
  for (size_t start = 0, end = 0; !error && end < count * each; start = end += page_size()) {
    while (end < count * each && !is_hole(chunk_in_batch(first, end / each), end % each))
      end += page_size();
    error = write_all(file, (char *)first + start, end - start, (int64_t)(offset + start));
  }
  return error;
}

/* The header has shown that the file can be mapped, so a MAP_FIXED that fails here leaves the chunk
   as it was. */
static int append(struct chunk *chunk, size_t count) {
  size_t size = count * chunk_size(chunk->payload_size);
  bool changes = chunk->kind != CHUNK_NAMES;
  long file = store_open_file();
  if (file < 0 && store->file_header->reserved_size + size > store->reserve.size)
    return (int)-file;
  uint64_t offset = atomic_fetch_add(&store->file_header->reserved_size, size);
  if (file < 0)
    return reserve_put(&store->reserve, offset, chunk, size, changes) ? 0 : (int)-file;
  int error = write_batch(file, chunk, count, offset);
  /* The header was mapped under the draft's name. Valgrind 3.19 joins neighbouring mappings of one
     file, and if their names differ, it aborts when either is replaced. */
  if (!error && changes && offset == page_size())
    error = map_in_place(store->file_header, page_size(), file, 0);
  if (!error && changes)
    error = map_in_place(chunk, size, file, offset);
  /* Or the kernel would read ahead through the holes, and fill many for each that is used. */
  if (!error && chunk->kind == CHUNK_PAGED_COUNTS)
    SYSTEM(madvise, chunk, size, MADV_RANDOM);
  SYSTEM(close, file);
  return error;
}

/* This futex call wakes nobody. It only has the kernel add zero to a word of the page. On a full
   disk it gets an error, not SIGBUS. This needs no descriptor, so it still works after setuid or
   chroot. */
static bool fill_hole(char *page) {
  return SYSTEM(futex, page, FUTEX_WAKE_OP | FUTEX_PRIVATE_FLAG, 0, 0, page,
                FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) != -EFAULT;
}

bool chunk_claim(struct chunk *chunk, size_t offset, size_t size, bool asks_kernel) {
  for (size_t page = offset & -page_size(); page < offset + size; page += page_size()) {
    if (!is_hole(chunk, page))
      continue;
    if (asks_kernel && !fill_hole((char *)chunk + page)) {
      store->file_header->flags |= PROFILE_INCOMPLETE;
      store->header->flags |= PROFILE_INCOMPLETE;
      store_complain(store->path, ENOSPC);
      return false;
    }
    /* The page's first mark is the one that a signal handler tests, so it goes last. */
    for (size_t part = page_size(); part; part -= PROFILE_ALIGNMENT)
      if (page + part - PROFILE_ALIGNMENT < sizeof *chunk + chunk->payload_size)
        *page_mark(chunk, page + part - PROFILE_ALIGNMENT) = true;
  }
  return true;
}

/* A child's own numbers for modules, trees and names would clash with those of the file's owner. */
static bool suits_borrowed_file(const struct chunk *chunk) {
  return chunk->kind == CHUNK_LEDGER ? !store->ledger.has_numbered_names
                                     : (chunk->kind == CHUNK_NAMES ||
                                        chunk->kind == CHUNK_TARGETS || is_dense_counts(chunk)) &&
                                           chunk->module <= store->last_inherited_module;
}

void chunks_publish(struct chunk *chunk, size_t count) {
  ASSERT(signals_are_blocked());
  bool is_borrowed = store_is_borrowed();
  bool may_append = !is_borrowed || suits_borrowed_file(chunk);
  bool is_there = is_borrowed && may_append && chunk->kind == CHUNK_NAMES;
  if (!store->path || store->names_missing || is_there)
    return;
  for (size_t i = 0; i < count; i++)
    chunk_in_batch(chunk, i)->checksum = chunk_checksum(chunk_in_batch(chunk, i));
  int error = may_append ? append(chunk, count) : store->error_at_fork;
  if (!error) {
    store->file_header->completed_chunks += count;
    return;
  }
  for (size_t i = 0; i < count; i++)
    chunk_in_batch(chunk, i)->checksum = 0;
  if (chunk->kind == CHUNK_NAMES && !is_borrowed)
    store->names_missing = true;
  /* A server's children all see this flag, so only the first of them complains. */
  if (atomic_fetch_or(&store->file_header->flags, PROFILE_INCOMPLETE) & PROFILE_INCOMPLETE)
    store->complained = true;
  store_complain(store->path, error);
  store->header->flags |= PROFILE_INCOMPLETE;
}

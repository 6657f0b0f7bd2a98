#include "core/store.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

void store_complain(const char *path, int error_number) {
  if (!atomic_exchange(&process->store.complained, true))
    WARN("cannot write ", path, ": ", error_text(error_number),
         "; running on, but counts will be missing (INSTR_OUTPUT chooses another folder)");
}

void store_note_no_memory(void) {
  process->store.header->flags |= PROFILE_INCOMPLETE;
  store_complain("a thread's figures", ENOMEM);
}

static void copy_name(char *field, const char *name) {
  struct sink sink = sink_into(field, PROFILE_NAME_SIZE);
  sink_text(&sink, name);
}

static struct profile_header *create_header(size_t size) {
  struct timespec now = {0};
  struct utsname system = {0};
  SYSTEM(clock_gettime, CLOCK_REALTIME, &now);
  SYSTEM(uname, &system);
  struct profile_header *header = required(pages_allocate(size));
  memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
  header->version = PROFILE_VERSION;
  header->pid = (uint32_t)process->pid;
  header->started = microseconds_in(now);
  process->store.phase_started = monotonic_microseconds();
  copy_name(header->program, process->program);
  copy_name(header->host, system.nodename);
  header->checksum = header_checksum(header);
  header->reserved_size = size;
  return header;
}

static int write_header(long file, void *context) {
  struct store *store = context;
  struct stat status = {0};
  int error = (int)-SYSTEM(fstat, file, &status);
  store->device = status.st_dev;
  store->inode = status.st_ino;
  error = error ? error : write_all(file, store->header, store->page_size, 0);
  return error ? error : map_file_over(store->header, store->page_size, file, 0);
}

static int create_file(struct store *store) {
  store->stem = run_folder_stem(&store->folder, store->header);
  const char *path = ARENA_JOIN(&process->arena, store->stem, PROFILE_SUFFIX);
  int error = replace_file(path, write_header, store);
  store->path = error ? NULL : path;
  store->names_missing = false;
  return error;
}

void store_open(void) {
  struct store *store = &process->store;
  if (store->header)
    return;
  store->page_size = getauxval(AT_PAGESZ);
  store->header = create_header(store->page_size);
  /* A set-uid program must not write where its caller chooses. */
  if (getauxval(AT_SECURE))
    return;
  int error = run_folder_create(&store->folder, store->header);
  error = error ? error : create_file(store);
  if (error)
    store_complain(store->folder.path, error);
}

void store_open_for_child(void) {
  struct store *store = &process->store;
  struct profile_header *parent = store->header;
  store->header = create_header(store->page_size);
  int error = store->stem ? create_file(store) : 0;
  /* The parent's header is the one place that sibling processes all see. */
  if (error && (atomic_fetch_or(&parent->flags, PROFILE_INCOMPLETE) & PROFILE_INCOMPLETE))
    store->complained = true;
  if (error)
    store_complain(store->folder.path, error);
  pages_free(parent, store->page_size);
}

static size_t chunk_size(size_t payload_size) {
  size_t page_size = process->store.page_size;
  return (sizeof(struct chunk) + payload_size + page_size - 1) / page_size * page_size;
}

struct chunk *chunk_create(enum chunk_kind kind, uint32_t module, size_t payload_size) {
  struct chunk *chunk = pages_allocate(chunk_size(payload_size));
  if (chunk) {
    chunk->kind = kind;
    chunk->module = module;
    chunk->payload_size = payload_size;
  }
  return chunk;
}

void chunk_destroy(struct chunk *chunk) { pages_free(chunk, chunk_size(chunk->payload_size)); }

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

/* Writing every byte, zeros too, claims the disk space now. A hole would bring
   SIGBUS later if the disk filled up. */
static int append(struct store *store, long file, struct chunk *chunk) {
  struct stat status = {0};
  SYSTEM(fstat, file, &status);
  if (status.st_dev != store->device || status.st_ino != store->inode)
    return ESTALE;
  size_t size = chunk_size(chunk->payload_size);
  uint64_t offset = atomic_fetch_add(&store->header->reserved_size, size);
  int error = write_all(file, chunk, size, (int64_t)offset);
  if (!error && chunk->kind != CHUNK_MODULE)
    error = map_file_over(chunk, size, file, offset);
  if (!error)
    store->header->completed_chunks++;
  return error;
}

void chunk_publish(struct chunk *chunk) {
  struct store *store = &process->store;
  if (!store->path || store->names_missing)
    return;
  chunk->checksum = chunk_checksum(chunk);
  /* Opened each time: the program could close or reuse a descriptor kept open. */
  long file = SYSTEM(openat, AT_FDCWD, store->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  int error = file < 0 ? (int)-file : append(store, file, chunk);
  if (file >= 0)
    SYSTEM(close, file);
  if (error) {
    chunk->checksum = 0;
    if (chunk->kind == CHUNK_MODULE)
      store->names_missing = true;
    store->header->flags |= PROFILE_INCOMPLETE;
    store_complain(store->path, error);
  }
}

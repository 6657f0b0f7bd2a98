#include "core/store.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

static void complain(const char *path, int error_number) {
  if (!atomic_exchange(&process->store.complained, true))
    WARN("cannot write ", path, ": ", error_text(error_number),
         "; running on, but counts will be missing (INSTR_OUTPUT chooses another folder)");
}

void store_note_no_memory(void) {
  process->store.header->flags |= PROFILE_INCOMPLETE;
  complain("a thread's figures", ENOMEM);
}

static void copy_name(char *field, const char *name) {
  struct sink sink = sink_into(field, PROFILE_NAME_SIZE);
  sink_text(&sink, name);
}

static struct profile_header *create_header(void) {
  struct timespec now = {0};
  struct utsname system = {0};
  SYSTEM(clock_gettime, CLOCK_REALTIME, &now);
  SYSTEM(uname, &system);
  struct profile_header *header = process_allocate(sizeof *header);
  memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
  header->version = PROFILE_VERSION;
  header->pid = (uint32_t)process->pid;
  header->started = microseconds_in(now);
  process->store.phase_started = monotonic_microseconds();
  copy_name(header->program, process->program);
  copy_name(header->host, system.nodename);
  header->checksum = header_checksum(header);
  header->reserved_size = process->store.page_size;
  return header;
}

static int write_header(long file, const struct store *store) {
  char bytes[PROFILE_ALIGNMENT];
  int error = 0;
  for (size_t offset = 0; !error && offset < store->page_size; offset += sizeof bytes) {
    memset(bytes, 0, sizeof bytes);
    memcpy(bytes, store->header, offset ? 0 : sizeof *store->header);
    error = write_all(file, bytes, sizeof bytes, (int64_t)offset);
  }
  return error;
}

static int start_file(long file, void *context) {
  struct store *store = context;
  struct stat status = {0};
  SYSTEM(fstat, file, &status);
  int error = write_header(file, store);
  long mapped =
      error ? -error : SYSTEM(mmap, 0, store->page_size, PROT_READ | PROT_WRITE, MAP_SHARED, file);
  if (mapped < 0)
    return (int)-mapped;
  if (store->file_header) {
    room_close(&store->room);
    pages_free(store->file_header, store->page_size);
  }
  store->header = store->file_header = (struct profile_header *)mapped;
  store->path = NULL;
  store->device = status.st_dev;
  store->inode = status.st_ino;
  store->names_missing = false;
  room_open(&store->room, file);
  return 0;
}

static int create_file(struct store *store) {
  store->stem = run_folder_stem(store->header);
  struct new_file file = {NULL, ARENA_JOIN(&process->arena, store->stem, PROFILE_SUFFIX),
                          start_file, store};
  int error = process->forked ? run_folder_put(&store->folder, &file, &process->arena)
                              : run_folder_create(&store->folder, &file);
  if (!error)
    store->path = ARENA_JOIN(&process->arena, store->folder.path, "/", file.name);
  return error;
}

void store_open(void) {
  struct store *store = &process->store;
  if (store->header)
    return;
  store->header = create_header();
  /* A set-uid program must not write where its caller chooses. */
  if (getauxval(AT_SECURE))
    return;
  room_choose_size(&store->room);
  int error = run_folder_choose(&store->folder, store->header);
  error = error ? error : create_file(store);
  if (error)
    complain(store->folder.path, error);
}

void store_open_for_child(void) {
  struct store *store = &process->store;
  if (store->header == store->file_header)
    store->last_inherited_module = process->modules.count;
  store->header = create_header();
  store->error_at_fork = store->stem ? create_file(store) : 0;
  if (store->error_at_fork && !store->path)
    complain(store->folder.path, store->error_at_fork);
}

static size_t chunk_size(size_t payload_size) {
  return whole_pages(sizeof(struct chunk) + payload_size);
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

/* Opened each time: the program could close or reuse a descriptor kept open. Another
   thread may have the last free one for a moment, so until that has failed once, this waits. */
static long open_file(const struct store *store) {
  enum { MOST_WAITS = 1000 };
  int waits = store->complained || store->room.size ? 0 : MOST_WAITS;
  long file;
  while ((file = SYSTEM(openat, AT_FDCWD, store->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC)) ==
             -EMFILE &&
         waits-- > 0)
    sleep_briefly();
  if (file < 0)
    return file;
  struct stat status = {0};
  SYSTEM(fstat, file, &status);
  if (status.st_dev == store->device && status.st_ino == store->inode)
    return file;
  SYSTEM(close, file);
  return -ESTALE;
}

/* Writing every byte, zeros too, claims the disk space now. A hole would bring
   SIGBUS later if the disk filled up. The header has shown that the file can be mapped,
   so a MAP_FIXED that fails here leaves the chunk as it was. */
static int append(struct store *store, struct chunk *chunk) {
  size_t size = chunk_size(chunk->payload_size);
  bool changes = chunk->kind != CHUNK_MODULE;
  long file = open_file(store);
  if (file < 0 && store->file_header->reserved_size + size > store->room.size)
    return (int)-file;
  uint64_t offset = atomic_fetch_add(&store->file_header->reserved_size, size);
  if (file < 0)
    return room_put(&store->room, offset, chunk, size, changes) ? 0 : (int)-file;
  int error = write_all(file, chunk, size, (int64_t)offset);
  if (!error && changes) {
    long mapped =
        SYSTEM(mmap, chunk, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset);
    error = mapped < 0 ? (int)-mapped : 0;
  }
  SYSTEM(close, file);
  return error;
}

/* A guest's own numbers for modules, trees and scopes would clash with its host's. */
static bool suits_a_guest(const struct chunk *chunk) {
  return chunk->kind == CHUNK_LEDGER
             ? !process->scopes
             : chunk->kind <= CHUNK_COUNTS && chunk->module <= process->store.last_inherited_module;
}

void chunk_publish(struct chunk *chunk) {
  struct store *store = &process->store;
  bool is_guest = store_is_guest(store);
  bool may_append = !is_guest || suits_a_guest(chunk);
  bool is_there = is_guest && may_append && chunk->kind == CHUNK_MODULE;
  if (!store->path || store->names_missing || is_there)
    return;
  chunk->checksum = chunk_checksum(chunk);
  int error = may_append ? append(store, chunk) : store->error_at_fork;
  if (!error) {
    store->file_header->completed_chunks++;
    return;
  }
  chunk->checksum = 0;
  if (chunk->kind == CHUNK_MODULE && !is_guest)
    store->names_missing = true;
  /* A server's children all see this flag, so only the first of them complains. */
  if (atomic_fetch_or(&store->file_header->flags, PROFILE_INCOMPLETE) & PROFILE_INCOMPLETE)
    store->complained = true;
  complain(store->path, error);
  store->header->flags |= PROFILE_INCOMPLETE;
}

#include "store/store.h"

#include "os/clock.h"
#include "os/enclosing_run.h"
#include "os/pages.h"
#include "os/system.h"
#include "shared/rows/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

struct store *store;

static void complain(const char *path, int error_number) {
  if (!atomic_exchange(&store->complained, true))
    WARN("cannot write ", path, ": ", error_text(error_number),
         "; running on, but counts will be missing (INSTR_OUTPUT chooses another folder)");
}

void store_note_no_memory(void) {
  store->header->flags |= PROFILE_INCOMPLETE;
  complain("a thread's figures", ENOMEM);
}

void store_note_race(const char *cause) {
  if (!(atomic_fetch_or(&store->header->flags, PROFILE_INCOMPLETE) & PROFILE_INCOMPLETE))
    note_in_report(cause);
}

static void copy_name(char *field, const char *name) {
  struct sink sink = sink_into(field, PROFILE_NAME_SIZE);
  sink_text(&sink, name);
}

/* A name that is too long ends in a hash of the whole, so that two such tests stay apart. */
static void name_test(struct profile_header *header, struct span name) {
  enum { ROOM = PROFILE_TEST_SIZE - 1, KEPT = ROOM - sizeof "...18446744073709551615" };
  struct sink sink = sink_into(header->test, sizeof header->test);
  size_t kept = span_length(name) > ROOM ? KEPT : span_length(name);
  /* The cut must not fall inside a character of UTF-8. */
  while (kept && kept < span_length(name) && (name.begin[kept] & 0xc0) == 0x80)
    kept--;
  sink_bytes(&sink, name.begin, kept);
  if (span_length(name) > ROOM) {
    sink_text(&sink, "...");
    sink_unsigned(&sink, hash_bytes(0, name.begin, span_length(name)));
  }
}

/* A harness may set INSTR_TEST and then fork. But if it has threads, the fork may have caught one
   of them in the middle of changing the environment, so then the child keeps its parent's name. */
static void choose_test(struct profile_header *header, const struct profile_header *parent) {
  const char *name = !parent || __libc_single_threaded ? run_setting("INSTR_TEST") : NULL;
  name_test(header, span_trim(span_of(name ? name : parent ? parent->test : "")));
}

static struct profile_header *create_header(const char *program, enum process_origin origin) {
  struct utsname system = {0};
  SYSTEM(uname, &system);
  struct profile_header *header = permanent_allocate(sizeof *header);
  memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
  header->version = PROFILE_VERSION;
  header->pid = (uint32_t)SYSTEM(getpid);
  header->started = microseconds_now(CLOCK_REALTIME);
  store->phase_started = microseconds_now(CLOCK_MONOTONIC);
  copy_name(header->program, program);
  copy_name(header->host, system.nodename);
  header->checksum = header_checksum(header);
  header->reserved_size = page_size();
  header->origin = origin;
  struct stat pid_namespace = {0};
  SYSTEM(newfstatat, AT_FDCWD, PID_NAMESPACE_FILE, &pid_namespace, 0);
  header->pid_namespace = pid_namespace.st_ino;
  choose_test(header, store->header);
  os->log = &header->log;
  return header;
}

static int write_header(long file) {
  char bytes[PROFILE_ALIGNMENT];
  _Static_assert(sizeof *store->header <= sizeof bytes, "the first chunk may start there");
  int error = 0;
  for (size_t offset = 0; !error && offset < page_size(); offset += sizeof bytes) {
    memset(bytes, 0, sizeof bytes);
    memcpy(bytes, store->header, offset ? 0 : sizeof *store->header);
    error = write_all(file, bytes, sizeof bytes, (int64_t)offset);
  }
  return error;
}

static int start_file(long file, void *unused) {
  (void)unused;
  struct stat status = {0};
  SYSTEM(fstat, file, &status);
  int error = write_header(file);
  long mapped =
      error ? -error : SYSTEM(mmap, 0, page_size(), PROT_READ | PROT_WRITE, MAP_SHARED, file);
  if (mapped < 0)
    return (int)-mapped;
  if (store->file_header)
    reserve_close(&store->reserve);
  if (store->parent_header)
    pages_free(store->parent_header, page_size());
  store->parent_header = store->file_header;
  store->header = store->file_header = (struct profile_header *)mapped;
  os->log = &store->header->log;
  store->path = NULL;
  store->device = status.st_dev;
  store->inode = status.st_ino;
  store->names_missing = false;
  reserve_open(&store->reserve, file);
  return 0;
}

static int create_file(bool in_child) {
  char buffer[FILE_NAME_SIZE];
  struct sink stem = sink_into(buffer, sizeof buffer);
  write_stem(&stem, store->header->program, store->header->host, store->header->pid,
             store->header->started);
  store->stem = ARENA_JOIN(permanent_arena(), sink_string(&stem));
  struct new_file file = {NULL, ARENA_JOIN(permanent_arena(), store->stem, PROFILE_SUFFIX),
                          .fill = start_file};
  int error = in_child ? run_folder_put(&store->folder, &file, permanent_arena())
                       : run_folder_create(&store->folder, &file);
  if (!error)
    store->path = ARENA_JOIN(permanent_arena(), store->folder.path, "/", file.name);
  return error;
}

static int write_nothing(long file, void *unused) {
  (void)file, (void)unused;
  return 0;
}

/* A harness may hide our complaint, and the other processes would then pass for the whole run. An
   empty file needs no space, and every reader names it. */
static void leave_empty_file(void) {
  struct new_file file = {.name = ARENA_JOIN(permanent_arena(), store->stem, PROFILE_SUFFIX),
                          .fill = write_nothing};
  run_folder_put(&store->folder, &file, permanent_arena());
}

void store_open(const char *program) {
  if (store->header)
    return;
  store->header = create_header(program, STARTED_BY_EXEC);
  /* A set-uid program must not write where its caller chooses. */
  if (getauxval(AT_SECURE)) {
    if (getauxval(AT_UID) == getauxval(AT_EUID) && getauxval(AT_GID) == getauxval(AT_EGID))
      WARN(program, " has more rights than its caller, such as file capabilities, so it ignores "
                    "the INSTR_ variables and writes no run folder");
    return;
  }
  reserve_choose_size(&store->reserve);
  int error = run_folder_choose(&store->folder, store->header);
  error = error ? error : create_file(false);
  if (error && store->stem && store->folder.chosen)
    leave_empty_file();
  if (error)
    complain(store->folder.path, error);
}

void store_open_for_child(void) {
  if (store->header == store->file_header)
    store->last_inherited_module = store->last_number;
  store->header = create_header(store->header->program, STARTED_BY_FORK);
  store->other_chunks = NULL;
  store->is_compacted = false;
  store->error_at_fork = store->stem ? create_file(true) : 0;
  if (store->error_at_fork && !store->path)
    complain(store->folder.path, store->error_at_fork);
  if (store_is_borrowed()) {
    os->log = &store->file_header->log;
    store->file_header->flags |= PROFILE_LENT;
  }
}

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

/* Opened each time: the program could close or reuse a descriptor kept open. Another
   thread may have the last free one for a moment, so until that has failed once, this waits. */
static long open_file(void) {
  enum { MOST_WAITS = 1000 };
  int waits = store->complained || store->reserve.size ? 0 : MOST_WAITS;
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

static int map_in_place(void *address, size_t size, long file, uint64_t offset) {
  long mapped =
      SYSTEM(mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset);
  return mapped < 0 ? (int)-mapped : 0;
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
  long file = open_file();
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

/* The kernel adds zero to a word of the page. On a full disk it gets an error, not SIGBUS. This
   needs no descriptor, so it still works after setuid or chroot. */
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
      complain(store->path, ENOSPC);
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
                                     : (chunk->kind == CHUNK_NAMES || is_dense_counts(chunk)) &&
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
  complain(store->path, error);
  store->header->flags |= PROFILE_INCOMPLETE;
}

struct replacement {
  const struct compact_file *file;
  struct stat status;
};

static int write_replacement(long file, void *context) {
  struct replacement *replacement = context;
  SYSTEM(fstat, file, &replacement->status);
  return write_all(file, replacement->file->bytes, replacement->file->size, 0);
}

/* What may still change must do so in the new file, and at its old address. */
static int map_replacement(const struct chunk_list *list) {
  long file = open_file();
  if (file < 0)
    return (int)-file;
  int error = map_in_place(store->header, page_size(), file, 0);
  for (size_t i = 0, offset = page_size(); !error && i < list->count; i++)
    if (!is_bundled(list->chunks[i])) {
      size_t size = chunk_span(list->chunks[i], page_size());
      error = map_in_place(list->chunks[i], size, file, offset);
      offset += size;
    }
  SYSTEM(close, file);
  return error;
}

bool store_compact(const struct chunk_list *list) {
  ASSERT(holds_lock());
  struct arena scratch = {0};
  struct compact_file compact = {.alignment = page_size()};
  struct replacement replacement = {.file = &compact};
  struct new_file file = {.name = store->path + strlen(store->folder.path) + 1,
                          .fill = write_replacement,
                          .context = &replacement,
                          .replaces = true};
  if (store->header->completed_chunks != list->count ||
      !profile_compact(&compact, store->header, list->chunks, list->count, &scratch) ||
      run_folder_put(&store->folder, &file, &scratch) != 0) {
    arena_free(&scratch);
    return false;
  }
  store->is_compacted = true;
  store->inode = replacement.status.st_ino;
  int error = map_replacement(list);
  if (error)
    complain(store->path, error);
  /* A later report of this process needs the counts, so the memory is kept. */
  struct chunk *chunk;
  for (struct span rest = payload_bytes(compact.bundle); (chunk = take_bundled_chunk(&rest));)
    if (chunk->kind != CHUNK_NAMES)
      chunk_push(&store->other_chunks, chunk);
  return true;
}

/* A new file would add a fifth to the time of a small program's process, and save one page. */
enum { MOST_PAGES_LEFT_ALONE = SMALLEST_COMPACT_PAGES + 1 };

bool store_may_compact(void) {
  struct stat status;
  return store->path && !store_is_borrowed() && !store->reserve.size && !store->is_compacted &&
         !(store->header->flags & (PROFILE_INCOMPLETE | PROFILE_LENT)) &&
         store->header->reserved_size > MOST_PAGES_LEFT_ALONE * page_size() &&
         SYSTEM(newfstatat, AT_FDCWD, store->path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         status.st_ino == store->inode;
}

void store_check_file(void) {
  struct stat status;
  long error = store->path ? SYSTEM(newfstatat, AT_FDCWD, store->path, &status, 0) : 0;
  /* After a chroot the file is only out of sight. */
  if (error == -ENOENT && !store->reserve.size)
    complain(store->path, ENOENT);
}

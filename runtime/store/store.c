#include "store/store.h"

#include "os/clock.h"
#include "os/enclosing_run.h"
#include "os/pages.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

struct store *store;

void store_complain(const char *path, int error_number) {
  if (!atomic_exchange(&store->complained, true))
    WARN("cannot write ", path, ": ", error_text(error_number),
         "; running on, but counts will be missing (INSTR_OUTPUT chooses another folder)");
}

void store_note_no_memory(void) {
  store->header->flags |= PROFILE_INCOMPLETE;
  store_complain("a thread's figures", ENOMEM);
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
    store_complain(store->folder.path, error);
}

void store_open_for_child(void) {
  if (store->header == store->file_header)
    store->last_inherited_module = store->last_number;
  store->header = create_header(store->header->program, STARTED_BY_FORK);
  store->other_chunks = NULL;
  store->is_compacted = false;
  store->error_at_fork = store->stem ? create_file(true) : 0;
  if (store->error_at_fork && !store->path)
    store_complain(store->folder.path, store->error_at_fork);
  if (store_is_borrowed()) {
    os->log = &store->file_header->log;
    store->file_header->flags |= PROFILE_LENT;
  }
}

/* Opened each time: the program could close or reuse a descriptor kept open. Another
   thread may have the last free one for a moment, so until that has failed once, this waits. */
long store_open_file(void) {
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

int map_in_place(void *address, size_t size, long file, uint64_t offset) {
  long mapped =
      SYSTEM(mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, offset);
  return mapped < 0 ? (int)-mapped : 0;
}

void store_check_file(void) {
  struct stat status = {0};
  long error = store->path ? SYSTEM(newfstatat, AT_FDCWD, store->path, &status, 0) : 0;
  /* After a chroot the file is only out of sight. */
  if (error == -ENOENT && !store->reserve.size)
    store_complain(store->path, ENOENT);
}

/* Follows each descriptor from the call that makes it to the one that closes it. */
#include "io/io.h"

#include "os/system.h"

#include <fcntl.h>

/* Higher ones can be failed, but are not followed. The table takes memory only where it is used. */
enum { MOST_DESCRIPTORS = 1 << 16 };

static struct descriptor *table;
static atomic_int limit; /* above those in use */
static bool checks_leaks;
static _Thread_local __attribute__((tls_model("initial-exec"))) int64_t opened_by_thread;

void start_io(void) {
  find_io_functions();
  if (!start_outputs() && !fails_io())
    return;
  checks_leaks = is_under_test() && trial_setting(VARIABLE_LEAKS);
  table = map_private(MOST_DESCRIPTORS * sizeof *table);
  if (!table || !reach_streams())
    tracer_set_flags(probe_tracer(), PROCESS_HIDES_STREAMS);
  if (!table)
    return;
  table[STDOUT_FILENO].role = ROLE_STDOUT;
  table[STDERR_FILENO].role = ROLE_STDERR;
}

bool follows_io(void) { return table && tracer_is_own(probe_tracer()); }

static struct descriptor *entry_at(int number) {
  return number >= 0 && number < MOST_DESCRIPTORS && follows_io() ? &table[number] : NULL;
}

struct stat status_of(int number) {
  struct stat status = {0};
  SYSTEM(fstat, number, &status);
  return status;
}

/* perror may write to a copy of stderr that libc has made unseen. */
static bool is_unseen_copy_of_stderr(int number) {
  struct stat own = status_of(number);
  struct stat errors = status_of(STDERR_FILENO);
  return own.st_mode && own.st_ino == errors.st_ino && own.st_dev == errors.st_dev;
}

struct descriptor descriptor_at(int number) {
  bool is_listed = table && number >= 0 && number < MOST_DESCRIPTORS;
  struct descriptor known = is_listed ? table[number] : (struct descriptor){0};
  if (number == STDERR_FILENO ||
      (number > STDERR_FILENO && !known.type && !known.inode && is_unseen_copy_of_stderr(number)))
    known.role = ROLE_STDERR;
  return known;
}

static record_id own_process(void) { return id_of(probe_tracer(), probe_tracer()->process); }

bool has_unsynced_writes(int number) {
  return descriptor_at(number).writer == own_process() &&
         !(SYSTEM(fcntl, number, F_GETFL) & O_DSYNC);
}

bool is_programs_stream(const FILE *stream) {
  int number = stream->_fileno;
  return number <= STDERR_FILENO || number >= MOST_DESCRIPTORS || table[number].type;
}

enum role role_of_path(const char *path) {
  if (!is_readable(path))
    return ROLE_OTHER;
  bool is_special = has_prefix(path, "/dev/") || has_prefix(path, "/proc/self/");
  if (is_special && (has_suffix(path, "/stdout") || has_suffix(path, "/fd/1")))
    return descriptor_at(STDOUT_FILENO).role;
  if (is_special &&
      (has_suffix(path, "/stderr") || has_suffix(path, "/fd/2") || has_suffix(path, "/tty")))
    return ROLE_STDERR;
  return has_suffix(path, ".gcda") || has_suffix(path, ".profraw") ? ROLE_FOREIGN : ROLE_OTHER;
}

static record_id stack_of(const void *caller) {
  return tracer_record_stack(probe_tracer(), (struct call_site){.address = caller}, MOST_FRAMES)
      .record;
}

/* Opening and closing */

static void count_opening(struct descriptor *entry) {
  entry->thread = (pid_t)SYSTEM(gettid);
  entry->turn_in_thread = ++opened_by_thread;
  struct note_record *note =
      tracer_shared_note(probe_tracer(), NOTE_OPENED, entry->stack, (uint32_t)entry->thread);
  entry->openings = id_of(probe_tracer(), note);
  entry->turn = note ? ++note->count : 0;
}

static void note_fate(const struct descriptor *entry, enum note_kind kind, record_id stack) {
  const struct note_record *openings = record_with(probe_tracer(), entry->openings);
  struct note_record *note = tracer_shared_note(probe_tracer(), kind, entry->stack, stack);
  if (note) {
    note->other_stack = stack;
    note->number |= openings->count != entry->turn;
    int64_t later = entry->thread == SYSTEM(gettid) ? opened_by_thread - entry->turn_in_thread : 0;
    note->extra = later > note->extra ? later : note->extra;
    note->count++;
  }
}

static void begin(int number, enum role role, const void *caller) {
  struct stat status = status_of(number);
  struct descriptor *entry = &table[number];
  *entry = (struct descriptor){role, status.st_mode & S_IFMT, true, .inode = status.st_ino};
  for (int old = limit; old <= number && !atomic_compare_exchange_weak(&limit, &old, number + 1);)
    continue;
  if (!probe_tracer()->journal || role == ROLE_FOREIGN || (!checks_leaks && !fails_io()))
    return;
  entry->process = own_process();
  entry->stack = stack_of(caller);
  if (checks_leaks)
    count_opening(entry);
}

void adopted(int number) {
  struct descriptor *entry = entry_at(number);
  if (entry && !entry->type) {
    entry->role = descriptor_at(number).role;
    entry->type = status_of(number).st_mode & S_IFMT;
  }
}

void opened(int number, int folder, const char *path, int flags, const void *caller) {
  if (!entry_at(number))
    return;
  begin(number, path ? role_of_path(path) : ROLE_OTHER, caller);
  if (path && table[number].role == ROLE_OTHER && (flags & O_ACCMODE) != O_RDONLY &&
      (flags & O_TMPFILE) != O_TMPFILE && number != STDERR_FILENO)
    record_file(folder, path, flags);
}

void opened_pair(int result, const int numbers[2], const void *caller) {
  for (int i = 0; result == 0 && i < 2; i++)
    if (entry_at(numbers[i])) {
      begin(numbers[i], ROLE_PRIVATE, caller);
      table[numbers[i]].other_end = numbers[!i];
    }
}

void pipe_opened(FILE *stream, const void *caller) {
  opened(descriptor_of(stream), AT_FDCWD, NULL, 0, caller);
}

void copied(int old, int number, const void *caller) {
  if (old == number || !entry_at(number))
    return;
  struct descriptor original = descriptor_at(old);
  closing(number, caller);
  begin(number, original.role, caller);
  table[number].writer = original.writer;
  table[number].other_end = original.other_end;
  table[number].was_opened = original.was_opened;
}

static bool may_leak(const struct descriptor *entry) {
  return entry->openings && probe_tracer()->journal && entry->process == own_process();
}

void closing(int number, const void *caller) {
  struct descriptor *entry = entry_at(number);
  /* A loop that closes every number must not make the whole table take memory. */
  if (!entry || (!entry->role && !entry->type && !entry->inode && !entry->writer))
    return;
  if (may_leak(entry) && probe_tracer()->journal->survey.limit)
    note_fate(entry, NOTE_CLOSED, stack_of(caller));
  *entry = (struct descriptor){0};
}

/* Writing */

void wrote(int number, const struct iovec *pieces, ssize_t size) {
  if (size <= 0 || !entry_at(number) || !probe_tracer()->journal)
    return;
  enum role role = descriptor_at(number).role;
  table[number].writer = own_process();
  table[number].is_synced = false;
  if (role == ROLE_STDOUT || role == ROLE_STDERR)
    record_stream(role == ROLE_STDOUT ? TO_STDOUT : TO_STDERR, pieces, (size_t)size);
  if (role == ROLE_STDOUT || role == ROLE_OTHER)
    probe_tracer()->process->bytes_written += size;
}

void synced(int result, int number) {
  if (result < 0 || !entry_at(number))
    return;
  uint64_t inode = status_of(number).st_ino;
  table[number].writer = 0;
  table[number].is_synced = true;
  for (int other = 0; other < limit; other++)
    if (table[other].inode == inode)
      table[other].writer = 0;
  forgive_failure(inode);
}

/* The end */

/* The inode shows whether it has been closed in a way that we do not see. A thread that is still
   running may yet close its own. */
static void note_open_descriptors(record_id exit_stack) {
  for (int number = STDERR_FILENO + 1; number < limit; number++) {
    struct descriptor *entry = &table[number];
    if (may_leak(entry) && entry->inode == status_of(number).st_ino &&
        (entry->thread == SYSTEM(gettid) || SYSTEM(tgkill, SYSTEM(getpid), entry->thread, 0) != 0))
      note_fate(entry, NOTE_LEFT_OPEN, exit_stack);
  }
}

void record_open_descriptors(void) {
  if (checks_leaks && follows_io() && probe_tracer()->journal)
    note_open_descriptors(stack_of(CALLER));
}

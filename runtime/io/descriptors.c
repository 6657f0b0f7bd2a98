/* Follows each descriptor from the call that makes it to the one that closes it. */
#include "io/io.h"

#include "os/system.h"

#include <fcntl.h>
#include <string.h>

/* Higher ones can be failed, but are not followed. The table takes memory only where it is used. */
enum { MOST_DESCRIPTORS = 1 << 16 };

static struct descriptor *table;
static atomic_int limit; /* above those in use */
static bool checks_leaks;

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

struct descriptor descriptor_at(int number) {
  struct descriptor known = entry_at(number) ? table[number] : (struct descriptor){0};
  known.role = number == STDERR_FILENO ? ROLE_STDERR : known.role;
  return known;
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

enum role role_of_path(const char *path) {
  if (!is_readable(path))
    return ROLE_OTHER;
  bool is_special = strncmp(path, "/dev/", strlen("/dev/")) == 0 ||
                    strncmp(path, "/proc/self/", strlen("/proc/self/")) == 0;
  if (is_special && (ends_with(path, "/stdout") || ends_with(path, "/fd/1")))
    return descriptor_at(STDOUT_FILENO).role;
  if (is_special &&
      (ends_with(path, "/stderr") || ends_with(path, "/fd/2") || ends_with(path, "/tty")))
    return ROLE_STDERR;
  return ends_with(path, ".gcda") || ends_with(path, ".profraw") ? ROLE_FOREIGN : ROLE_OTHER;
}

static uint64_t inode_of(int number) {
  struct stat status = {0};
  SYSTEM(fstat, number, &status);
  return status.st_ino;
}

static record_id stack_of(const void *caller) {
  return tracer_record_stack(probe_tracer(), (struct call_site){.address = caller}, MOST_FRAMES)
      .record;
}

static void count_note(enum note_kind kind, record_id stack, record_id other) {
  struct note_record *note = tracer_shared_note(probe_tracer(), kind, stack, other);
  if (note) {
    note->other_stack = other;
    note->count++;
  }
}

/* Opening and closing */

static void begin(int number, enum role role, const void *caller) {
  struct tracer *tracer = probe_tracer();
  table[number] = (struct descriptor){.role = role};
  if (!tracer->journal || role == ROLE_FOREIGN)
    return;
  table[number] = (struct descriptor){role,
                                      false,
                                      true,
                                      id_of(tracer, tracer->process),
                                      checks_leaks || fails_io() ? stack_of(caller) : 0,
                                      inode_of(number),
                                      thread_pointer()};
  for (int old = limit; old <= number && !atomic_compare_exchange_weak(&limit, &old, number + 1);)
    continue;
  if (checks_leaks && tracer->journal->has_failed_call)
    count_note(NOTE_OPENED_LATER, table[number].stack, 0);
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
    if (entry_at(numbers[i]))
      begin(numbers[i], ROLE_PRIVATE, caller);
}

void pipe_opened(FILE *stream, const void *caller) {
  opened(stream ? stream->_fileno : -1, AT_FDCWD, NULL, 0, caller);
}

void copied(int old, int number, const void *caller) {
  if (old == number || !entry_at(number))
    return;
  struct descriptor original = descriptor_at(old);
  closing(number, caller);
  begin(number, original.role, caller);
  table[number].is_dirty = original.is_dirty;
  table[number].was_opened = original.was_opened;
}

static bool is_own(const struct descriptor *entry) {
  return entry->stack && entry->process == id_of(probe_tracer(), probe_tracer()->process);
}

void closing(int number, const void *caller) {
  struct descriptor *entry = entry_at(number);
  if (!entry || (!entry->role && !entry->inode && !entry->is_dirty))
    return;
  if (checks_leaks && is_own(entry) && probe_tracer()->journal->survey.limit)
    count_note(NOTE_CLOSED, entry->stack, stack_of(caller));
  *entry = (struct descriptor){0};
}

/* Writing */

void wrote(int number, const struct iovec *pieces, ssize_t size) {
  if (size <= 0 || !entry_at(number))
    return;
  enum role role = number == STDERR_FILENO ? ROLE_STDERR : table[number].role;
  table[number].is_dirty = true;
  if (role == ROLE_STDOUT || role == ROLE_STDERR)
    record_stream(role == ROLE_STDOUT ? TO_STDOUT : TO_STDERR, pieces, (size_t)size);
  if (role == ROLE_STDOUT || role == ROLE_OTHER)
    probe_tracer()->process->bytes_written += size;
}

void synced(int result, int number) {
  if (result < 0 || !entry_at(number))
    return;
  table[number].is_dirty = false;
  forgive_failure(inode_of(number));
}

/* The end */

static bool has_other_threads(void) {
  const nlink_t links_for_one = 3;
  struct stat tasks = {0};
  SYSTEM(newfstatat, AT_FDCWD, "/proc/self/task", &tasks);
  return tasks.st_nlink != links_for_one;
}

/* The inode shows whether it has been closed in a way that we do not see. A thread that is still
   running may yet close its own. */
static void note_open_descriptors(record_id exit_stack) {
  bool has_threads = has_other_threads();
  for (int number = STDERR_FILENO + 1; number < limit; number++) {
    struct descriptor *entry = &table[number];
    if (is_own(entry) && entry->inode == inode_of(number) &&
        (!has_threads || entry->thread == thread_pointer()))
      count_note(NOTE_LEFT_OPEN, entry->stack, exit_stack);
  }
}

void record_open_descriptors(void) {
  if (checks_leaks && follows_io() && probe_tracer()->journal)
    note_open_descriptors(stack_of(__builtin_return_address(0)));
}

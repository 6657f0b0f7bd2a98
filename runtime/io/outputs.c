/* Records what a process writes to its stdout and its stderr, and what it leaves in the files that
   it writes. A script may send those anywhere, or remove them, before the command could look. */
#include "io/io.h"

#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

/* Later files are left out, so that a program that unpacks a huge tree cannot fill the journal. */
enum {
  MOST_FILES = 10000,
  MOST_LEFT_OPEN = 256,
  PIECE_SIZE = 16 << 10,
  LARGEST_READ_FILE = 256 << 20
};

static bool is_recording;
static uint64_t inode_of_stdout;
static _Atomic record_id latest_file;
static atomic_int file_count;
static atomic_bool may_hold_locks;

/* A bit that another pid has set only makes this process record what nobody will read. */
static _Atomic uint64_t *word_for(long pid, uint64_t *bit) {
  struct journal *journal = probe_tracer()->journal;
  *bit = UINT64_C(1) << pid % 64;
  return &journal->recording_pids[pid / 64 % (sizeof journal->recording_pids / sizeof(uint64_t))];
}

static bool is_recorded(long pid) {
  uint64_t bit;
  _Atomic uint64_t *word = word_for(pid, &bit);
  return *word & bit;
}

static void mark_as_recorded(void) {
  uint64_t bit;
  _Atomic uint64_t *word = probe_tracer()->journal ? word_for(SYSTEM(getpid), &bit) : NULL;
  if (word)
    *word |= bit;
}

static struct output_record *output_for(enum output_kind kind, const char *path, bool *is_new) {
  struct tracer *tracer = probe_tracer();
  record_id process = id_of(tracer, tracer->process);
  uint64_t key = hash_string(((uint64_t)process << 32 | kind) ^ UINT64_C(1) << 63, path);
  struct output_record *output = journal_find(tracer, key);
  struct output_record *made =
      output ? NULL : journal_reserve(tracer, sizeof *output + strlen(path) + 1);
  if (made) {
    made->process = process;
    made->kind = kind;
    made->inode = kind == TO_STDOUT ? inode_of_stdout : 0;
    made->kept = LONGEST_KEPT_OUTPUT;
    memcpy(made->path, path, strlen(path));
    output = journal_commit_keyed(tracer, made, JOURNAL_OUTPUT, key);
  }
  *is_new = made && made == output;
  return output;
}

bool start_outputs(void) {
  const struct journal *journal = probe_tracer()->journal;
  is_recording = journal && journal->survey.records_files &&
                 (is_under_test() || is_recorded(SYSTEM(getpid)) || is_recorded(SYSTEM(getppid)));
  if (!is_recording)
    return false;
  mark_as_recorded();
  pthread_atfork(NULL, NULL, mark_as_recorded);
  inode_of_stdout = status_of(STDOUT_FILENO).st_ino;
  output_for(TO_STDOUT, "", &(bool){false});
  return true;
}

/* Bytes */

/* A sum over the bytes, so that it does not matter in which pieces they were written. */
static uint64_t hash_of_piece(const unsigned char *bytes, size_t size, uint64_t offset) {
  const uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t hash = 0;
  for (size_t i = 0; i < size; i++) {
    uint64_t mixed = ((offset + i) << 8 | bytes[i]) * odd;
    hash += (mixed ^ mixed >> 32) * odd;
  }
  return hash;
}

static void stop_keeping(struct output_record *output, int64_t offset) {
  for (int64_t old = output->kept;
       offset < old && !atomic_compare_exchange_weak(&output->kept, &old, offset);)
    continue;
}

/* Half of the journal is left for the records without which a run would be lost. */
static void add_piece(struct output_record *output, const void *bytes, size_t size) {
  struct tracer *tracer = probe_tracer();
  struct journal *journal = tracer->journal;
  int64_t offset = atomic_fetch_add(&output->size, (int64_t)size);
  output->hash += hash_of_piece(bytes, size, (uint64_t)offset);
  int64_t room = output->kept - offset;
  if (room <= 0 || !size)
    return;
  size = (int64_t)size < room ? size : (size_t)room;
  bool fits = journal->used + size < journal->size / 2;
  struct bytes_record *record = fits ? journal_reserve(tracer, sizeof *record + size) : NULL;
  if (!record) {
    journal->has_cut_outputs = true;
    stop_keeping(output, offset);
    return;
  }
  record->output = id_of(tracer, output);
  record->offset = (uint32_t)offset;
  record->size = (uint32_t)size;
  memcpy(record->bytes, bytes, size);
  journal_commit(record, JOURNAL_BYTES);
}

void record_stream(enum output_kind kind, const struct iovec *pieces, size_t size) {
  struct output_record *output = is_recording ? output_for(kind, "", &(bool){false}) : NULL;
  if (output && !pieces) {
    output->flags |= OUTPUT_IS_OPAQUE;
    stop_keeping(output, atomic_fetch_add(&output->size, (int64_t)size));
  }
  for (; output && pieces && size; pieces++) {
    size_t part = pieces->iov_len < size ? pieces->iov_len : size;
    add_piece(output, pieces->iov_base, part);
    size -= part;
  }
}

/* Files */

struct changed_file {
  int folder;
  const char *path;
  int flags;
};

static void write_path(char path[2 * PATH_MAX], int folder, const char *rest) {
  write_start_of_path(path, folder, rest);
  memcpy(path + strlen(path), rest, strlen(rest) + 1);
}

static void add_file(void *argument) {
  const struct changed_file *file = argument;
  struct stat status = {0};
  bool is_there = SYSTEM(newfstatat, file->folder, file->path, &status) == 0;
  if (is_there && !status.st_size)
    forgive_failure(status.st_ino);
  if ((is_there && !S_ISREG(status.st_mode)) || file_count >= MOST_FILES)
    return;
  char path[2 * PATH_MAX];
  write_path(path, file->folder, file->path);
  bool is_new;
  struct output_record *output = output_for(TO_FILE, path, &is_new);
  if (!output)
    return;
  if (is_new) {
    output->earlier_file = atomic_exchange(&latest_file, id_of(probe_tracer(), output));
    file_count++;
  }
  bool is_remade = file->flags & O_TRUNC || !status.st_size;
  output->start = is_remade ? 0 : is_new && file->flags & O_APPEND ? status.st_size : output->start;
  if (is_there && (is_remade || file->flags & O_APPEND))
    output->flags |= OUTPUT_IS_REMADE;
  if ((file->flags & O_ACCMODE) == O_WRONLY)
    output->flags |= OUTPUT_IS_WRITE_ONLY;
}

void record_file(int folder, const char *path, int flags) {
  if (is_recording && follows_io())
    tracer_run_apart(probe_tracer(), add_file, &(struct changed_file){folder, path, flags});
}

static void add_moved_files(void *argument) {
  const struct changed_file *ends = argument;
  struct stat status = {0};
  SYSTEM(newfstatat, ends[1].folder, ends[1].path, &status, AT_SYMLINK_NOFOLLOW);
  char old[2 * PATH_MAX];
  write_path(old, ends[0].folder, ends[0].path);
  size_t length = strlen(old) - (old[strlen(old) - 1] == '/');
  for (record_id id = S_ISDIR(status.st_mode) ? latest_file : 0; id;) {
    const struct output_record *output = record_with(probe_tracer(), id);
    char new[PATH_MAX];
    struct sink sink = sink_into(new, sizeof new);
    sink_text(&sink, ends[1].path);
    if (strncmp(output->path, old, length) == 0 && output->path[length] == '/') {
      sink_text(&sink, output->path + length);
      add_file(&(struct changed_file){ends[1].folder, sink_string(&sink), O_TRUNC});
    }
    id = output->earlier_file;
  }
}

void record_moved_folder(int from, const char *old, int to, const char *new) {
  if (latest_file && follows_io() && probe_tracer()->journal)
    tracer_run_apart(probe_tracer(), add_moved_files,
                     (struct changed_file[]){{from, old, 0}, {to, new, 0}});
}

/* To close any descriptor of a file releases the process's locks on it, and so does an exec with
   one that is marked to be closed. */
void expect_locks(void) { may_hold_locks = true; }

/* A file that cannot be read stays unknown. */
static void read_contents(struct output_record *output) {
  struct stat status = {0};
  long error = SYSTEM(newfstatat, AT_FDCWD, output->path, &status);
  long file = error || !S_ISREG(status.st_mode)
                  ? -1
                  : SYSTEM(openat, AT_FDCWD, output->path, O_RDONLY | O_CLOEXEC);
  output->flags &= OUTPUT_IS_MEANT;
  output->size = 0;
  output->hash = 0;
  output->inode = status.st_ino;
  output->read_at = probe_tracer()->journal->used;
  char piece[PIECE_SIZE] = {0};
  long size;
  while ((size = SYSTEM(pread64, file, piece, sizeof piece, output->start + output->size)) > 0 &&
         output->size < LARGEST_READ_FILE)
    add_piece(output, piece, (size_t)size);
  if (!may_hold_locks || file > MOST_LEFT_OPEN)
    SYSTEM(close, file);
  /* The rest is known only by its size. */
  if (size > 0)
    output->size = status.st_size - output->start;
  output->flags |= error == -ENOENT ? OUTPUT_IS_GONE : size >= 0 ? OUTPUT_IS_THERE : 0;
}

static void read_all_contents(void *unused) {
  (void)unused;
  struct tracer *tracer = probe_tracer();
  for (record_id id = latest_file; id;) {
    struct output_record *output = record_with(tracer, id);
    if (output->process == id_of(tracer, tracer->process))
      read_contents(output);
    id = output->earlier_file;
  }
}

void record_results(bool is_before_exec) {
  if (latest_file && !(is_before_exec && may_hold_locks) && follows_io() && probe_tracer()->journal)
    tracer_run_apart(probe_tracer(), read_all_contents, NULL);
}

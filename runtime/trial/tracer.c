/* The record of a process, and the journal that holds it. */
#include "trial/tracer.h"

#include "os/environment.h"
#include "os/system.h"
#include "shared/base/assertion.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  FEWEST_BUCKETS = 1 << 14,
  MOST_BUCKETS = 1 << 18,
  BYTES_FOR_A_BUCKET = 256,
  OWN_JOURNAL_SIZE = 64 << 20,
  FORKS_APART = 10007,
};

extern void *__libc_stack_end;

const char *trial_setting(enum trial_variable variable) { return setting(variable_name(variable)); }

static void *map(size_t size, int flags, long file) {
  long pages = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, file);
  return pages < 0 ? NULL : (void *)pages;
}

void *map_private(size_t size) { return map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1); }

/* The journal */

/* The journal is a sparse file. If the disk is full, a write to a new page raises SIGBUS. When the
   kernel writes there for us, as it does here without changing the word, it gives an error. */
static bool has_space(char *page) {
  return SYSTEM(futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) != -EFAULT;
}

void *journal_reserve(const struct tracer *tracer, size_t size) {
  struct journal *journal = tracer->journal;
  if (!journal)
    return NULL;
  size = (size + RECORD_ALIGNMENT - 1) & -(size_t)RECORD_ALIGNMENT;
  uint64_t start = atomic_fetch_add(&journal->used, size);
  if (start + size > journal->size) {
    journal->losses |= LOST_TO_SIZE;
    return NULL;
  }
  for (uint64_t backed; (backed = journal->backed) < start + size;) {
    if (!has_space((char *)journal + backed)) {
      journal->losses |= LOST_TO_NO_SPACE;
      return NULL;
    }
    atomic_compare_exchange_strong(&journal->backed, &backed, backed + SMALLEST_PAGE);
  }
  struct record_head *record = (struct record_head *)((char *)journal + start);
  record->size = (uint32_t)size;
  atomic_signal_fence(memory_order_seq_cst);
  return record;
}

void journal_commit(void *record, enum journal_kind kind) {
  struct record_head *head = record;
  ASSERT(head->size && head->kind == JOURNAL_UNFINISHED);
  head->kind = kind;
}

static struct keyed_head *find_from(const struct tracer *tracer, record_id id, uint64_t key) {
  while (id) {
    struct keyed_head *record = record_with(tracer, id);
    if (record->key == key)
      return record;
    id = record->next;
  }
  return NULL;
}

static _Atomic record_id *bucket_of(const struct tracer *tracer, uint64_t key) {
  return &tracer->buckets[key & tracer->bucket_mask];
}

void *journal_find(const struct tracer *tracer, uint64_t key) {
  return tracer->journal ? find_from(tracer, *bucket_of(tracer, key), key) : NULL;
}

/* The buckets are private, and a chain only grows at its head. So a forked child goes on with its
   parent's records, and neither sees what the other adds. */
void *journal_commit_keyed(const struct tracer *tracer, void *record, enum journal_kind kind,
                           uint64_t key) {
  struct keyed_head *keyed = record;
  _Atomic record_id *bucket = bucket_of(tracer, key);
  keyed->key = key;
  journal_commit(record, kind);
  record_id first = *bucket;
  do {
    void *earlier = find_from(tracer, first, key);
    if (earlier) {
      keyed->head.kind = JOURNAL_UNFINISHED;
      return earlier;
    }
    keyed->next = first;
  } while (!atomic_compare_exchange_weak(bucket, &first, id_of(tracer, record)));
  return record;
}

static struct journal *open_journal(struct tracer *tracer, const char *path) {
  long file = SYSTEM(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
  tracer->is_replay = file == -ENOENT;
  uint64_t start[2] = {0};
  SYSTEM(read, file, start, sizeof start);
  struct journal *journal = start[0] == JOURNAL_VERSION ? map(start[1], MAP_SHARED, file) : NULL;
  SYSTEM(close, file);
  return journal;
}

static struct journal *make_own_journal(void) {
  struct journal *journal = map(OWN_JOURNAL_SIZE, MAP_SHARED | MAP_ANONYMOUS, -1);
  if (journal) {
    journal->version = JOURNAL_VERSION;
    journal->backed = journal->size = OWN_JOURNAL_SIZE;
    journal->used = sizeof *journal;
  }
  return journal;
}

/* The process */

/* What a tracer keeps of its start. A program may write over its arguments and its environment. */
struct memory {
  _Atomic record_id buckets[MOST_BUCKETS];
  char folder[PATH_MAX];
  char path[PATH_MAX];
  char words[LONGEST_WORDS];
  struct traits traits;
};

void read_program_path(char *path, size_t size) {
  SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", path, size - 1);
  if (!find_text(path, "/ld-linux-"))
    return;
  /* The loader was run as a program, and has put the real one first among the arguments. */
  const char *name = ((const char *const *)__libc_stack_end)[1];
  struct sink sink = sink_into(path, size);
  sink.used = *name != '/' && SYSTEM(getcwd, path, size) > 0 ? strlen(path) : 0;
  sink_text(&sink, sink.used ? "/" : "");
  sink_text(&sink, name);
  memset(path + sink.used, 0, size - sink.used);
}

/* Returns how many bytes it got. */
static size_t read_start(const char *path, char *bytes, long most) {
  long file = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  long size = SYSTEM(read, file, bytes, most);
  SYSTEM(close, file);
  return size > 0 ? (size_t)size : 0;
}

static struct span read_words(char words[LONGEST_WORDS]) {
  char *next = words;
  SYSTEM(getcwd, next, PATH_MAX);
  next += strlen(next) + 1;
  read_program_path(next, PATH_MAX);
  next += strlen(next) + 1;
  next += read_start("/proc/self/cmdline", next, words + LONGEST_WORDS - 1 - next);
  return (struct span){words, next + (next[-1] != '\0')};
}

static uint32_t hash_of_stdin(char buffer[PATH_MAX]) {
  struct stat input = {0};
  SYSTEM(fstat, STDIN_FILENO, &input);
  long length = S_ISREG(input.st_mode) && input.st_nlink
                    ? SYSTEM(readlinkat, AT_FDCWD, "/proc/self/fd/0", buffer, PATH_MAX)
                    : 0;
  return length > 0 ? (uint32_t)hash_bytes(0, buffer, (size_t)length) : 0;
}

static uint32_t hash_of_parent(char buffer[PATH_MAX]) {
  struct sink path = sink_into(buffer, PATH_MAX);
  sink_text(&path, "/proc/");
  sink_signed(&path, SYSTEM(getppid));
  sink_text(&path, "/cmdline");
  return (uint32_t)hash_bytes(0, buffer, read_start(sink_string(&path), buffer, PATH_MAX));
}

size_t tracer_read_traits(struct tracer *tracer) {
  if (tracer->traits->count)
    return tracer->traits->count;
  struct trait *traits = tracer->traits->items;
  char *buffer = tracer->traits->scratch;
  size_t count = 0;
  traits[count++] = (struct trait){TRAIT_OF_STDIN, hash_of_stdin(buffer)};
  for (char **entry = environment_entries(); *entry && count < MOST_TRAITS - 1; entry++) {
    const char *equals = strchr(*entry, '=');
    if (equals)
      traits[count++] = (struct trait){trait_name((struct span){*entry, equals}),
                                       (uint32_t)hash_string(0, equals)};
  }
  traits[count++] = (struct trait){TRAIT_OF_PARENT, hash_of_parent(buffer)};
  return tracer->traits->count = count;
}

static const char *join(char buffer[PATH_MAX], const char *folder, const char *rest) {
  struct sink sink = sink_into(buffer, PATH_MAX);
  sink_text(&sink, folder);
  sink_text(&sink, rest);
  return sink_string(&sink);
}

static bool has_changed_variables(const struct journal *journal) {
  for (enum trial_variable each = 0; journal && each < TRIAL_VARIABLE_COUNT; each++)
    if (journal->variables[each] && journal->variables[each] != hash_of_value(trial_setting(each)))
      return true;
  return false;
}

/* Most programs that are only followed are shells and compilers, which no selector names. */
static bool records_traits(const struct tracer *tracer, uint32_t flags) {
  return tracer->journal && tracer->journal->survey.records_traits &&
         (!(flags & PROCESS_PROBED) || flags & PROCESS_NUMBERS_HITS);
}

static void record_process(struct tracer *tracer, uint32_t flags, record_id family,
                           uint64_t lineage) {
  size_t words_size = lineage ? 0 : span_length(tracer->words);
  size_t trait_count = !lineage && records_traits(tracer, flags) ? tracer_read_traits(tracer) : 0;
  struct process_record *recorded =
      journal_reserve(tracer, sizeof *recorded + words_size + trait_count * sizeof(struct trait));
  struct process_record *process =
      recorded ? recorded : memset(tracer->unrecorded, 0, sizeof tracer->unrecorded);
  process->pid = (int32_t)SYSTEM(getpid);
  process->flags = flags;
  process->family = family;
  process->lineage = lineage;
  tracer->process = process;
  /* Every other record names its process. */
  if (!recorded) {
    tracer->journal = NULL;
    return;
  }
  struct stat program = {0};
  if (!lineage)
    SYSTEM(newfstatat, AT_FDCWD, tracer->words.begin + strlen(tracer->words.begin) + 1, &program);
  process->program_size = (uint64_t)program.st_size;
  process->words_size = (uint32_t)words_size;
  memcpy(process->words, tracer->words.begin, words_size);
  process->trait_count = (uint32_t)trait_count;
  memcpy(process->words + words_size, tracer->traits->items, trait_count * sizeof(struct trait));
  journal_commit(process, JOURNAL_PROCESS);
}

void tracer_start(struct tracer *tracer, uint32_t flags, bool keeps_own_journal) {
  ASSERT(!tracer->process);
  const char *folder = trial_setting(VARIABLE_TRACE);
  struct memory *memory = map_private(sizeof *memory);
  tracer->is_replay = !folder;
  tracer->main_thread = thread_pointer();
  if (memory) {
    tracer->buckets = memory->buckets;
    tracer->words = read_words(memory->words);
    tracer->traits = &memory->traits;
  }
  if (memory && folder) {
    tracer->folder = join(memory->folder, folder, "");
    tracer->journal = open_journal(tracer, join(memory->path, folder, "/" JOURNAL_FILE));
    tracer->output_path = tracer->journal ? join(memory->path, folder, "/" OUTPUT_FILE) : NULL;
  }
  if (memory && tracer->is_replay && keeps_own_journal)
    tracer->journal = make_own_journal();
  /* Each page of buckets costs a fault, so only a command that has needed a large journal has many.
   */
  size_t buckets = FEWEST_BUCKETS;
  while (tracer->journal && buckets < MOST_BUCKETS &&
         buckets * BYTES_FOR_A_BUCKET < tracer->journal->size)
    buckets *= 2;
  tracer->bucket_mask = buckets - 1;
  tracer->frames = tracer->journal && tracer->journal->survey.frames
                       ? tracer->journal->survey.frames
                       : FRAMES_THAT_TELL_APART;
  flags |= has_changed_variables(tracer->journal) ? PROCESS_CHANGED_VARIABLES : 0;
  record_process(tracer, flags, 0, 0);
}

void tracer_start_child(struct tracer *tracer) {
  const uint32_t inherited = PROCESS_PROBED | PROCESS_UNDER_TEST | PROCESS_NUMBERS_HITS |
                             PROCESS_SANITIZED | PROCESS_OWN_MALLOC | PROCESS_OWN_NEW |
                             PROCESS_LOADED_APART | PROCESS_LOST_BLOCKS | PROCESS_BYPASSES_MALLOC |
                             PROCESS_HIDES_STREAMS;
  const struct process_record *parent = tracer->process;
  if (!parent)
    return;
  /* A fork that libc did not make has not been counted, and zero is for a program's start. */
  uint64_t forks = tracer->forks ? tracer->forks : FORKS_APART - 1;
  record_process(tracer, parent->flags & inherited,
                 parent->family || !tracer->journal ? parent->family : id_of(tracer, parent),
                 (parent->lineage * FORKS_APART + forks) & INT64_MAX);
  tracer->forks = 0;
  tracer->first_thread = NULL;
  tracer->unwinding = 0;
  tracer_resume_unwinding(tracer);
  tracer->first_call.turns_seen = 0;
  tracer->first_call.next_number = 0;
}

bool tracer_is_own(const struct tracer *tracer) {
  return tracer->process && tracer->process->pid == SYSTEM(getpid);
}

void tracer_set_flags(struct tracer *tracer, uint32_t flags) {
  if (tracer_is_own(tracer))
    tracer->process->flags |= flags;
}

void tracer_mark_output(const struct tracer *tracer) {
  if (!tracer->output_path)
    return;
  char mark[sizeof OUTPUT_MARK + sizeof(int64_t)] = OUTPUT_MARK;
  memcpy(mark + sizeof OUTPUT_MARK, &(int64_t){SYSTEM(getpid)}, sizeof(int64_t));
  long pipe = SYSTEM(openat, AT_FDCWD, tracer->output_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
  SYSTEM(write, pipe, mark, sizeof mark);
  SYSTEM(close, pipe);
}

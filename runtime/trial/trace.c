#include "trial/trace.h"

#include "os/environment.h"
#include "os/system.h"
#include "shared/base/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

/* The preloaded library brings libgcc_s, so no program need link it for this. */
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIPInfo

enum { PATH_SIZE = 600, FRAMES_THAT_TELL_APART = 16, LONGEST_PROBE = 64, FORKS_APART = 10007 };

static uint64_t now(void) {
  struct timespec time = {0};
  SYSTEM(clock_gettime, CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* A negative number is left out. */
static const char *path_of(char *path, const struct tracer *tracer, const char *name, long number) {
  struct sink sink = sink_into(path, PATH_SIZE);
  sink_text(&sink, tracer->folder);
  sink_text(&sink, "/");
  sink_text(&sink, name);
  if (number >= 0)
    sink_signed(&sink, number);
  return sink_string(&sink);
}

/* Takes the first number from *number on that no other file of this name has. */
static long create(const struct tracer *tracer, const char *name, long *number) {
  for (char path[PATH_SIZE];; ++*number) {
    long file = SYSTEM(openat, AT_FDCWD, path_of(path, tracer, name, *number),
                       O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file != -EEXIST)
      return file;
  }
}

static void read_words(struct trace_process *process) {
  enum { LONGEST_PATH = TRACE_WORDS_SIZE / 4 };
  char *next = process->words;
  SYSTEM(getcwd, next, LONGEST_PATH);
  next += strlen(next) + 1;
  SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", next, LONGEST_PATH);
  next += strlen(next) + 1;
  long file = SYSTEM(openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  long size = SYSTEM(read, file, next, process->words + TRACE_WORDS_SIZE - 1 - next);
  SYSTEM(close, file);
  next += size > 0 ? size : 0;
  process->words_size = (uint64_t)(next - process->words) + (next[-1] != '\0');
}

static size_t process_size(const struct tracer *tracer) {
  return sizeof(struct trace_process) +
         (tracer->tells_stacks_apart ? TRACE_STACK_SLOTS * sizeof(struct trace_stack) : 0);
}

static struct trace_process *map_process(const struct tracer *tracer, void *at, long file) {
  int flags = (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (at ? MAP_FIXED : 0);
  long pages = SYSTEM(mmap, at, process_size(tracer), PROT_READ | PROT_WRITE, flags, file);
  return pages < 0 ? NULL : (struct trace_process *)pages;
}

/* Moves the process's record to a file of its own, where a crash cannot lose it. */
static void publish(struct tracer *tracer) {
  struct trace_process *process = tracer->process;
  process->pid = SYSTEM(getpid);
  process->started = now();
  process->family = process->family ? process->family : process->started;
  long file = *tracer->folder ? create(tracer, TRACE_PROCESS_FILE, &(long){process->pid}) : -1;
  if (file < 0)
    return;
  uint64_t signals = signals_block();
  if (!write_all(file, process, offsetof(struct trace_process, words) + process->words_size, 0) &&
      !write_all(file, "", 1, (int64_t)process_size(tracer) - 1))
    map_process(tracer, process, file);
  signals_restore(signals);
  SYSTEM(close, file);
}

/* Reads the number after `sign`, or gives -1 if the text does not go on with that. */
static int64_t take_number(const char **text, char sign) {
  if ((sign && **text != sign) || !is_digit((*text)[sign != 0]))
    return -1;
  uint64_t number = 0;
  for (*text += sign != 0; is_digit(**text); ++*text)
    number = number * 10 + (uint64_t)(**text - '0');
  return (int64_t)(number & INT64_MAX);
}

static long turn_among(struct tracer *tracer, int64_t hash) {
  for (size_t i = 0; i < tracer->turn_count; i++)
    if (tracer->turns[i].hash == hash)
      return tracer->turns[i].number;
  char name[sizeof TRACE_CLAIM_FILE "9223372036854775807-" + 1];
  struct sink sink = sink_into(name, sizeof name);
  sink_text(&sink, TRACE_CLAIM_FILE);
  sink_signed(&sink, hash);
  sink_text(&sink, "-");
  long number = 0;
  if (tracer->turn_count == sizeof tracer->turns / sizeof *tracer->turns ||
      SYSTEM(close, create(tracer, sink_string(&sink), &number)) != 0)
    return -1;
  tracer->turns[tracer->turn_count++] = (struct turn){hash, number};
  return number;
}

static bool describe_process(struct tracer *tracer) {
  if (!tracer->process && (tracer->process = map_process(tracer, NULL, -1)))
    read_words(tracer->process);
  return tracer->process;
}

bool tracer_select(struct tracer *tracer, const char *selector, struct selection *selection) {
  int64_t hash = take_number(&selector, '\0');
  int64_t mask = take_number(&selector, '-');
  int64_t turn = take_number(&selector, '.');
  selection->lineage = take_number(&selector, '/');
  if (hash < 0 || *selector || (turn >= 0 && !*tracer->folder) || !describe_process(tracer))
    return false;
  const char *words = tracer->process->words;
  struct span all = {words, words + tracer->process->words_size};
  selection->has_family = trace_words_hash(all, mask < 0 ? 0 : (uint64_t)mask) == (uint64_t)hash &&
                          (turn < 0 || turn_among(tracer, hash) == turn);
  return true;
}

static void choose(struct tracer *tracer) {
  tracer->chosen = is_selected(tracer, tracer->selection);
}

bool tracer_start(struct tracer *tracer, uint64_t flags) {
  const char *folder = setting("INSTR_TRACE");
  const char *selector = flags & TRACE_NUMBERS_HITS ? setting("INSTR_PROCESS") : NULL;
  if (folder && strlen(folder) < sizeof tracer->folder)
    memcpy(tracer->folder, folder, strlen(folder));
  tracer->tells_stacks_apart = flags & TRACE_NUMBERS_HITS && setting("INSTR_TRACE_STACKS");
  tracer->chosen = !selector;
  tracer->selection = (struct selection){!selector, -1};
  if ((!folder && !selector) || !describe_process(tracer))
    return true;
  tracer->process->flags = flags;
  bool valid = !selector || tracer_select(tracer, selector, &tracer->selection);
  choose(tracer);
  publish(tracer);
  return valid;
}

void tracer_start_child(struct tracer *tracer) {
  struct trace_process *parent = tracer->process;
  if (!parent || !(tracer->process = map_process(tracer, NULL, -1)))
    return;
  struct trace_process *child = tracer->process;
  memcpy(child, parent, offsetof(struct trace_process, words) + parent->words_size);
  SYSTEM(munmap, parent, process_size(tracer));
  child->lineage = (child->lineage * FORKS_APART + tracer->forks) & INT64_MAX;
  child->flags &= ~(uint64_t)(TRACE_ENDED | TRACE_LEAKS_CHECKED);
  child->first_hit = 0;
  child->hit_limit = 0;
  tracer->forks = 0;
  choose(tracer);
  publish(tracer);
}

void tracer_set_flags(struct tracer *tracer, uint64_t flags) {
  if (tracer->process && tracer->process->pid == SYSTEM(getpid))
    tracer->process->flags |= flags;
}

/* Returns the old limit. */
static int64_t raise_limit(_Atomic int64_t *limit, int64_t hit) {
  int64_t old = *limit;
  while (old <= hit && !atomic_compare_exchange_weak(limit, &old, hit + 1))
    continue;
  return old;
}

void tracer_count_hit(struct tracer *tracer, int64_t hit) {
  struct trace_process *process = tracer->process;
  if (process && (!raise_limit(&process->hit_limit, hit) || hit < process->first_hit))
    process->first_hit = process->lineage ? hit : 0;
}

struct walk {
  struct first_frame first;
  uint64_t *frames;
  size_t depth;
  size_t room;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument) {
  struct walk *walk = argument;
  int interrupted = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (walk->first.address && address != (uintptr_t)walk->first.address)
    return _URC_NO_REASON;
  walk->first.address = NULL;
  if (walk->first.extra)
    walk->first.extra--;
  else if (address)
    walk->frames[walk->depth++] = address - !interrupted;
  return walk->depth < walk->room ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static size_t unwind(uint64_t *frames, size_t room, struct first_frame first) {
  struct walk walk = {first, frames, 0, room};
  if (first.address && _Unwind_Backtrace && _Unwind_GetIPInfo)
    _Unwind_Backtrace(take_frame, &walk);
  return walk.depth;
}

void tracer_count_stack(struct tracer *tracer, int64_t hit, struct first_frame first) {
  if (!tracer->process)
    return;
  uint64_t frames[FRAMES_THAT_TELL_APART];
  size_t depth = unwind(frames, FRAMES_THAT_TELL_APART, first);
  uint64_t hash = hash_bytes(0, frames, depth * sizeof *frames) | 1;
  for (size_t i = 0; depth && i < LONGEST_PROBE; i++) {
    struct trace_stack *slot = &tracer->process->stacks[(hash / 2 + i) % TRACE_STACK_SLOTS];
    uint64_t found = 0;
    if (atomic_compare_exchange_strong(&slot->hash, &found, hash))
      slot->first = hit;
    else if (found != hash)
      continue;
    raise_limit(&slot->limit, hit);
    return;
  }
  tracer->process->flags |= TRACE_STACKS_LOST;
}

void tracer_note(const struct tracer *tracer, enum note_kind kind, int64_t number, const char *text,
                 struct first_frame first) {
  if (!*tracer->folder)
    return;
  struct trace_note note = {.pid = SYSTEM(getpid), .time = now(), .kind = kind, .number = number};
  struct sink sink = sink_into(note.text, sizeof note.text - 1);
  sink_text(&sink, text);
  uint64_t signals = signals_block();
  long file = create(tracer, TRACE_NOTE_FILE, &(long){note.pid});
  /* A damaged stack may stop the unwinder for good. */
  write_all(file, &note, sizeof note, -1);
  note.depth = unwind(note.frames, TRACE_MOST_FRAMES, first);
  if (note.depth && !write_all(file, &note, sizeof note, 0)) {
    long maps = SYSTEM(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (long size; (size = SYSTEM(read, maps, &note, sizeof note)) > 0;)
      write_all(file, &note, (size_t)size, -1);
    SYSTEM(close, maps);
  }
  SYSTEM(close, file);
  signals_restore(signals);
}

void tracer_mark_output(const struct tracer *tracer) {
  if (!*tracer->folder)
    return;
  char path[PATH_SIZE];
  char mark[sizeof TRACE_OUTPUT_MARK + sizeof(int64_t)] = TRACE_OUTPUT_MARK;
  memcpy(mark + sizeof TRACE_OUTPUT_MARK, &(int64_t){SYSTEM(getpid)}, sizeof(int64_t));
  long pipe = SYSTEM(openat, AT_FDCWD, path_of(path, tracer, TRACE_OUTPUT_FILE, -1),
                     O_RDWR | O_NONBLOCK | O_CLOEXEC);
  SYSTEM(write, pipe, mark, sizeof mark);
  SYSTEM(close, pipe);
}

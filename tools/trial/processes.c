/* Works out from a journal's records which process started which, and how each ended. */
#include "reader.h"

#include "base/cli.h"
#include "secrets.h"

#include <stdlib.h>
#include <string.h>

/* What is running under one pid, as far as the journal has been read. */
struct pid_state {
  pid_t pid;
  struct traced_process *process;
  struct launch *launch; /* that it has begun */
  bool is_reaped;
};

static int pid_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(*(const pid_t *)left, *(const pid_t *)right);
}

static struct pid_state *state_of(struct reader *reader, pid_t pid) {
  uint64_t hash = hash_bytes(0, &pid, sizeof pid);
  struct pid_state *state = table_find(&reader->pids, hash, &pid, pid_order);
  return state ? state
               : table_add(&reader->pids, &reader->scratch, hash, &(struct pid_state){.pid = pid},
                           sizeof *state);
}

static struct traced_process *add_process(struct trace *trace, struct traced_process process) {
  process.index = trace->count;
  process.family = process.lineage ? process.family : process.index;
  struct traced_process *added = arena_allocate(&trace->arena, sizeof *added);
  *added = process;
  trace->processes = make_room(trace->processes, trace->count, sizeof added);
  return trace->processes[trace->count++] = added;
}

static void take_words(struct trace *trace, struct traced_process *process, struct span words) {
  char *copy = arena_copy(&trace->arena, words.begin, span_length(words));
  process->words = (struct span){copy, copy + span_length(words)};
  struct words all = split_words(process->words);
  size_t skipped = all.count < 2 ? all.count : 2;
  process->program = skipped == 2 ? all.items[1] : "";
  process->command =
      words_copy((struct words){all.items + skipped, all.count - skipped}, &trace->arena);
  for (size_t i = 1; i < process->command.count; i++)
    process->command.items[i] = without_secrets(process->command.items[i], &trace->arena);
  free(all.items);
}

static void take_traits(struct trace *trace, struct traced_process *process,
                        const struct process_record *record) {
  size_t size = record->trait_count * sizeof *process->traits;
  process->traits =
      (const void *)arena_copy(&trace->arena, record->words + record->words_size, size);
  process->trait_count = record->trait_count;
}

/* The runtime and the preloaded library each record the same start, or the same fork. */
static bool is_second_record(const struct pid_state *state, const struct traced_process *process) {
  const struct traced_process *first = state->process;
  return first && !state->is_reaped && !state->launch && !first->lineage == !process->lineage &&
         (first->flags ^ process->flags) & PROCESS_PROBED &&
         !(first->flags & process->flags & PROCESS_NUMBERS_HITS) &&
         strcmp(first->program, process->program) == 0;
}

static uint64_t birth_from(uint64_t parents, uint64_t order) {
  return hash_bytes(parents, &order, sizeof order);
}

static void note_arrival(struct reader *reader, struct pid_state *state,
                         struct traced_process *process) {
  struct launch *launch = state->is_reaped ? NULL : state->launch;
  if (!launch && reader->shells && process->command.count > 1 &&
      strcmp(process->command.items[1], "-c") == 0) {
    launch = reader->shells;
    reader->shells = launch->earlier_shell;
  }
  if (launch) {
    launch->has_arrived = true;
    process->birth = launch->birth;
    process->parent = launch->launcher;
    process->is_from_thread = launch->is_from_thread;
  }
  if (state->process && !state->is_reaped && state->process->end == END_UNKNOWN)
    state->process->end = END_EXEC;
}

void *read_process(struct reader *reader, const struct process_record *record, struct span rest) {
  struct traced_process *start = object_at(reader, record->family, JOURNAL_PROCESS);
  struct traced_process process = start ? *start : (struct traced_process){0};
  if (record->lineage
          ? !start
          : record->words_size + record->trait_count * sizeof(struct trait) > span_length(rest))
    return NULL;
  if (!start) {
    take_words(reader->trace, &process,
               (struct span){record->words, record->words + record->words_size});
    take_traits(reader->trace, &process, record);
  }
  process.program_size = start ? start->program_size : record->program_size;
  process.pid = record->pid;
  process.flags = record->flags;
  process.first_hit = record->first_hit;
  process.hit_limit = record->hit_limit;
  process.bytes_written = record->bytes_written;
  process.lineage = record->lineage;
  process.signal = (int)record->signal;
  process.end = record->signal                   ? END_SIGNAL
                : record->flags & PROCESS_EXITED ? END_EXIT
                                                 : END_UNKNOWN;
  struct pid_state *state = state_of(reader, record->pid);
  if (is_second_record(state, &process)) {
    struct traced_process *first = state->process;
    struct traced_process both = process.flags & PROCESS_NUMBERS_HITS ? process : *first;
    const struct traced_process *probed = process.flags & PROCESS_PROBED ? &process : first;
    both.index = first->index;
    both.family = first->family;
    both.birth = first->birth;
    both.parent = first->parent;
    both.is_from_thread = first->is_from_thread;
    both.origin = first->origin;
    both.flags = first->flags | process.flags;
    both.bytes_written = probed->bytes_written;
    both.inode_of_stdout = first->inode_of_stdout;
    both.end = probed->end;
    both.signal = probed->signal;
    *first = both;
    return first;
  }
  process.origin = NULL;
  process.launches = 0;
  process.parent = start;
  process.is_from_thread = false;
  process.reaped_before = 0;
  if (start)
    process.birth = birth_from(~start->birth, record->lineage);
  else
    note_arrival(reader, state, &process);
  *state = (struct pid_state){record->pid, .process = add_process(reader->trace, process)};
  return state->process;
}

static struct launch *add_launch(struct reader *reader, const char *path, bool keeps_variables) {
  struct launch *launch = arena_allocate(&reader->scratch, sizeof *launch);
  launch->shown = (struct unseen_launch){path, keeps_variables, false};
  reader->launches = make_room(reader->launches, reader->launch_count, sizeof launch);
  return reader->launches[reader->launch_count++] = launch;
}

void expect_leader(struct reader *reader, const struct observations *seen) {
  struct launch *launch = add_launch(reader, seen->command, true);
  launch->birth = seen->birth;
  state_of(reader, seen->leader)->launch = launch;
}

void read_launch(struct reader *reader, const struct launch_record *record, struct span rest) {
  if (record->has_failed)
    return;
  rest.begin = record->path;
  struct launch *launch = add_launch(reader, take_string(reader, &rest), record->keeps_variables);
  struct traced_process *launcher = object_at(reader, record->launcher, JOURNAL_PROCESS);
  launch->birth = launcher ? birth_from(launcher->birth, launcher->launches++) : 0;
  launch->launcher = launcher;
  launch->is_from_thread = record->is_from_thread;
  /* The thread made that fork in order to run this program. */
  if (launcher && launcher->lineage && launcher->pid == record->pid)
    launcher->is_from_thread = record->is_from_thread;
  if (!record->pid) {
    launch->earlier_shell = record->keeps_variables ? reader->shells : NULL;
    reader->shells = record->keeps_variables ? launch : reader->shells;
    return;
  }
  struct pid_state *state = state_of(reader, record->pid);
  if (state->is_reaped)
    *state = (struct pid_state){.pid = state->pid};
  if (state->process && state->process->end == END_UNKNOWN)
    state->process->end = END_EXEC;
  state->launch = launch;
}

/* A parent may learn of a signal after the process has recorded its exit, as when it crashes while
   libc flushes the streams. Our own kill can come just too late. */
void end_pid(struct reader *reader, struct observed_end end) {
  struct pid_state *state = state_of(reader, end.pid);
  struct traced_process *process = state->process;
  if (state->is_reaped)
    return;
  state->is_reaped = true;
  for (struct traced_process *each = process; each && each->pid == end.pid; each = each->parent)
    each->reaped_before = reader->trace->count;
  if (state->launch) {
    state->launch->shown.was_killed = end.how != END_EXIT && !is_crash_signal(end.signal);
  } else if (process && (process->end == END_UNKNOWN || end.how == END_SIGNAL)) {
    process->end = end.how;
    process->signal = end.signal;
  }
}

const struct traced_process *process_with_pid(struct reader *reader, pid_t pid) {
  struct pid_state *state = state_of(reader, pid);
  if (!state->process)
    state->process = add_process(
        reader->trace, (struct traced_process){.pid = pid, .program = "", .end = END_EXIT});
  return state->process;
}

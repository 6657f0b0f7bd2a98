/* The report of a sweep as text. */
#include "sweep.h"

#include "base/files.h"
#include "shared/render/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
  MOST_RANGES_SHOWN = 6,
  MOST_CALLS_SHOWN = 3,
  MOST_LEAKS_SHOWN = 6,
  MOST_PROCESSES_SHOWN = 8,
  LONGEST_COMMAND = 100
};

/* A leak never changes a run's status, though it does change its replay's. */
bool is_hidden(const struct group *group) {
  return is_finding(group) && !has_failure(group, "leak") && strcmp(group->outcome.text, "ok") == 0;
}

char *describe_remark(const struct remark *remark) {
  if (!remark->hits)
    return format_text("%s", remark->text);
  char *command = command_text(remark->command);
  char *text =
      format_text("%" PRId64 " hit%s untested, %sin %.*s: %s", remark->hits,
                  remark->hits == 1 ? " is" : "s are", remark->hits == 1 ? "" : "the first ",
                  LONGEST_COMMAND, command, remark->text);
  free(command);
  return text;
}

/* Frees `text`. */
static void write_line(struct sink *sink, char *text) {
  put_printable(sink, text);
  sink_text(sink, "\n");
}

static void write_command(struct sink *sink, const char *before, struct words command) {
  char *text = command_text(command);
  put_printable(sink, format_text("%s%.*s%s", before, LONGEST_COMMAND, text,
                                  strlen(text) > LONGEST_COMMAND ? "..." : ""));
  free(text);
}

static void write_stack(struct sink *sink, const char *before, struct stack stack) {
  struct stack own = own_frames(stack);
  sink_text(sink, stack.count ? before : "");
  /* The function of the system's that the program had called. */
  if (own.count < stack.count)
    put_printable(sink, format_text("%s < ", own.frames[-1].function));
  put_printable(sink, describe_stack(own, FRAMES_SHOWN));
}

static void write_size(struct sink *sink, const char *before, int64_t bytes) {
  put_printable(sink, format_text("%s%" PRId64 " byte%s", before, bytes, bytes == 1 ? "" : "s"));
}

static void write_other_leaks(struct sink *sink, const struct group *group) {
  for (size_t i = 0; i < group->other_leak_count && i < MOST_LEAKS_SHOWN; i++) {
    write_size(sink, "  and ", group->other_leaks[i]->leaked_bytes);
    write_stack(sink, " allocated in ", group->other_leaks[i]->failure_stack);
    sink_text(sink, "\n");
  }
  if (group->other_leak_count > MOST_LEAKS_SHOWN)
    write_line(sink, format_text("  and blocks from %zu more places",
                                 group->other_leak_count - MOST_LEAKS_SHOWN));
}

static void write_failure(struct sink *sink, const struct group *group, bool names_process) {
  sink_printable(sink, group->failure.text);
  bool leaks = has_failure(group, "leak");
  if (leaks)
    write_size(sink, ", ", group->leaked_bytes);
  if (is_uncaught_exception(group->failure_stack))
    sink_text(sink, ", uncaught exception");
  if (has_failure(group, "unfinished"))
    sink_text(sink, "   a process that the command started did not finish");
  write_stack(sink, leaks ? "   allocated in " : "   in ", group->failure_stack);
  if (names_process && group->failure_command.count)
    write_command(sink, ", in ", group->failure_command);
  sink_text(sink, "\n");
  write_stack(sink, "  first freed in ", group->first_free);
  sink_text(sink, group->first_free.count ? "\n" : "");
  write_other_leaks(sink, group);
  for (size_t i = 0; i < group->thread_count && i < MOST_PROCESSES_SHOWN; i++) {
    write_command(sink, "  another thread of ", group->threads[i].command);
    write_stack(sink, ": ", group->threads[i].stack);
    sink_text(sink, "\n");
  }
}

/* Those of the example's process. */
static void write_hits(struct sink *sink, const struct sweep *sweep, const struct group *group) {
  const struct traced_process *process = sweep->plan[group->example].process;
  struct hit_set set = {0};
  size_t count = 0;
  int64_t last = -1;
  for (size_t i = 0; i < group->count; i++) {
    const struct attempt *attempt = &sweep->plan[group->runs[i]];
    if (attempt->process != process)
      continue;
    count++;
    if (attempt->hit > last)
      hit_set_append(&set, attempt->hit, attempt->hit);
    last = attempt->hit > last ? attempt->hit : last;
  }
  sink_text(sink, group->count == 1 ? "1 run (hit " : "");
  if (group->count > 1)
    put_printable(sink, format_text("%zu runs (hits ", group->count));
  for (size_t i = 0; i < set.count && i < MOST_RANGES_SHOWN; i++) {
    put_printable(sink, format_text("%s%" PRId64, i ? ", " : "", set.ranges[i].first));
    if (set.ranges[i].last > set.ranges[i].first)
      put_printable(sink, format_text("-%" PRId64, set.ranges[i].last));
  }
  sink_text(sink, set.count > MOST_RANGES_SHOWN ? ", ..." : "");
  sink_text(sink, count < group->count ? ", and in other processes)" : ")");
  hit_set_free(&set);
}

static void write_finding(struct sink *sink, const struct sweep *sweep, const struct group *group) {
  const struct traced_process *process = sweep->plan[group->example].process;
  write_failure(sink, group, !words_are_equal(group->failure_command, process->command));
  put_printable(sink, format_text("  when this failed: %s", group->call));
  write_command(sink, process->lineage ? ", in a fork of " : ", in ", process->command);
  sink_text(sink, "\n");
  for (size_t i = 1; i < group->calls.count && i < MOST_CALLS_SHOWN; i++)
    write_line(sink, format_text("  or this: %s", group->calls.items[i]));
  if (group->calls.count > MOST_CALLS_SHOWN)
    write_line(sink, format_text("  or %zu more", group->calls.count - MOST_CALLS_SHOWN));
  if (*group->last_line)
    write_line(sink, format_text("  last line: %s", group->last_line));
  if (is_hidden(group))
    sink_text(sink, "  status: the command hides this and exits 0, and so does the replay\n");
  if (group->kept_output)
    write_line(sink, format_text("  output: %s", group->kept_output));
  sink_text(sink, "  ");
  write_hits(sink, sweep, group);
  for (int in_gdb = 0; in_gdb < 2; in_gdb++) {
    char *replay = replay_of(sweep, group, in_gdb);
    sink_text(sink, in_gdb ? "\n  In gdb:\n    " : ". Replay:\n    ");
    sink_text(sink, replay);
    free(replay);
  }
  sink_text(sink, "\n\n");
}

static void write_orderly_runs(struct sink *sink, const struct groups *groups) {
  bool any = false;
  for (size_t i = 0; i < groups->count; i++) {
    size_t count = 0;
    bool is_first = !is_finding(groups->items[i]);
    for (size_t j = 0; is_first && j < groups->count; j++)
      if (!is_finding(groups->items[j]) &&
          strcmp(groups->items[j]->outcome.text, groups->items[i]->outcome.text) == 0) {
        is_first = j >= i;
        count += groups->items[j]->count;
      }
    if (is_first)
      put_printable(sink, format_text("%s%s in %zu run%s",
                                      any ? ", " : "Orderly: ", groups->items[i]->outcome.text,
                                      count, count == 1 ? "" : "s"));
    any |= is_first;
  }
  sink_text(sink, any ? ".\n" : "");
}

struct swept_program {
  const char *path;
  size_t processes;
  int64_t hits;
};

static int path_order(const void *left, const void *right) {
  return strcmp(((const struct swept_program *)left)->path,
                ((const struct swept_program *)right)->path);
}

static void write_programs(struct sink *sink, const struct sweep *sweep) {
  struct table programs = {0};
  struct arena scratch = {0};
  for (size_t i = 0; sweep->planned && i < sweep->clean->trace.count; i++) {
    const struct traced_process *process = sweep->clean->trace.processes[i];
    if (!own_hits(process))
      continue;
    struct swept_program key = {.path = process->program};
    uint64_t hash = hash_string(0, key.path);
    struct swept_program *program = table_find(&programs, hash, &key, path_order);
    program = program ? program : table_add(&programs, &scratch, hash, &key, sizeof key);
    program->processes++;
    program->hits += own_hits(process);
  }
  for (size_t i = 0; i < programs.count; i++) {
    const struct swept_program *program = programs.rows[i];
    put_printable(sink, format_text("%s%s (%" PRId64 " hit%s",
                                    i ? ", " : "Swept: ", basename(program->path), program->hits,
                                    program->hits == 1 ? "" : "s"));
    if (program->processes > 1)
      put_printable(sink, format_text(" in %zu processes", program->processes));
    sink_text(sink, ")");
  }
  bool any = programs.count;
  arena_free(&scratch);
  sink_text(sink, any && sweep->heap ? "; mmap and mallocx are not failed" : "");
  sink_text(sink, any ? ".\n" : "");
}

static void write_text(struct sink *sink, const struct sweep *sweep) {
  size_t findings = 0;
  for (; findings < sweep->groups.count && is_finding(sweep->groups.items[findings]); findings++)
    write_finding(sink, sweep, sweep->groups.items[findings]);
  sink_text(sink,
            sweep->clean_groups.count ? "Already in the clean run, with nothing failed:\n" : "");
  for (size_t i = 0; i < sweep->clean_groups.count; i++) {
    sink_text(sink, "  ");
    write_failure(sink, sweep->clean_groups.items[i], true);
  }
  sink_text(sink, sweep->clean_groups.count ? "\n" : "");
  write_orderly_runs(sink, &sweep->groups);
  write_programs(sink, sweep);
  for (size_t i = 0; i < sweep->remarks.count; i++) {
    sink_text(sink, "Warning: ");
    put_printable(sink, describe_remark(sweep->remarks.rows[i]));
    sink_text(sink, ".\n");
  }
  put_printable(sink,
                format_text("%sFailed %zu of %" PRId64 " hits of %s in turn%s: %zu crashed or hung",
                            sweep->interrupted ? "Interrupted. " : "", sweep->failed, sweep->total,
                            sweep->heap ? "the heap" : sweep->experiment.typed_counter,
                            sweep->by_stack ? ", by stack" : "", sweep->crashes));
  if (sweep->leaks || sweep->leaky_runs)
    put_printable(sink, format_text(", %zu leaked", sweep->leaky_runs));
  write_line(sink, format_text(". %zu finding%s.%s", findings, findings == 1 ? "" : "s",
                               is_complete(sweep) ? "" : " The sweep is incomplete."));
}

void write_sweep_report(struct sweep *sweep) {
  finish_groups(sweep);
  warn_of_bystanders(sweep);
  struct output output;
  (sweep->experiment.as_json ? write_sweep_json : write_text)(output_open(&output, NULL), sweep);
  output_close(&output);
}

/* The process that asks is our parent, and its latest notes are the ones to show. */
void show_journal(void) {
  struct trace trace = {0};
  trace_read(&trace, read_all(STDIN_FILENO, LARGEST_JOURNAL));
  struct output output;
  struct sink *sink = output_to_stream(&output, stderr, "stderr");
  size_t first = 0;
  for (size_t i = 0; i < trace.note_count; i++)
    if (trace.notes[i].kind == NOTE_REPORT && trace.notes[i].process->pid == getppid())
      first = i;
  for (const struct note *note = trace.notes + first; note < trace.notes + trace.note_count;
       note++) {
    if (note->process->pid != getppid() || (note->kind != NOTE_LEAK && note->kind != NOTE_REPORT))
      continue;
    struct group group = {.failure_stack = named_stack(note->stack),
                          .first_free = named_stack(note->other_stack),
                          .leaked_bytes = note->number};
    snprintf(group.failure.text, sizeof group.failure.text, "%s", note->text);
    sink_text(sink, "instr: ");
    write_failure(sink, &group, false);
  }
  sink_flush(sink);
}

/* The report of a sweep as text. */
#include "results.h"

#include "search/hit_set.h"
#include "shared/base/hash.h"
#include "shared/render/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
  MOST_RANGES_SHOWN = 6,
  MOST_CALLS_SHOWN = 3,
  MOST_LEAKS_SHOWN = 6,
  MOST_PROCESSES_SHOWN = 8,
  MOST_FILES_SHOWN = 20,
  LONGEST_COMMAND = 100
};

/* Frees `text`. */
static void write_line(struct sink *sink, char *text) {
  put_printable(sink, text);
  sink_text(sink, "\n");
}

/* A quoted word may have line breaks. The rest is printable, unless a merged file was tampered
 * with. */
static void write_shell_line(struct sink *sink, const char *before, const char *line) {
  sink_text(sink, before);
  do {
    int length = (int)strcspn(line, "\n");
    write_line(sink, format_text("%.*s", length, line));
    line += length;
  } while (*line++);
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
  bool are_blocks = has_failure(group, "leak");
  for (size_t i = 0; i < group->other_leak_count && i < MOST_LEAKS_SHOWN; i++) {
    if (are_blocks)
      write_size(sink, "  and ", group->other_leaks[i]->example.leaked_bytes);
    write_stack(sink, are_blocks ? " allocated in " : "  and one opened in ",
                group->other_leaks[i]->example.failure_stack);
    sink_text(sink, "\n");
  }
  if (group->other_leak_count > MOST_LEAKS_SHOWN)
    write_line(sink, format_text("  and %s from %zu more places", are_blocks ? "blocks" : "some",
                                 group->other_leak_count - MOST_LEAKS_SHOWN));
}

void write_failure(struct sink *sink, const struct group *group, bool names_process) {
  sink_printable(sink, group->failure);
  bool leaks = has_failure(group, "leak");
  if (leaks)
    write_size(sink, ", ", group->example.leaked_bytes);
  if (is_uncaught_exception(group->example.failure_stack))
    sink_text(sink, ", uncaught exception");
  if (has_failure(group, "unfinished"))
    sink_text(sink, "   a process that the command started did not finish");
  if (*group->example.difference)
    put_printable(sink, format_text("   %s", group->example.difference));
  write_stack(sink,
              leaks                                 ? "   allocated in "
              : *group->example.difference          ? "\n  for a stream of "
              : has_failure(group, DESCRIPTOR_LEAK) ? "   opened in "
                                                    : "   in ",
              group->example.failure_stack);
  if (names_process && group->example.failure_command.count)
    write_command(sink, ", in ", group->example.failure_command);
  sink_text(sink, "\n");
  write_stack(sink, "  first freed in ", group->example.first_free);
  sink_text(sink, group->example.first_free.count ? "\n" : "");
  write_other_leaks(sink, group);
  for (size_t i = 0; i < group->example.thread_count && i < MOST_PROCESSES_SHOWN; i++) {
    write_command(sink, "  another thread of ", group->example.threads[i].command);
    write_stack(sink, ": ", group->example.threads[i].stack);
    sink_text(sink, "\n");
  }
}

/* Those of the example's process. */
static void write_hits(struct sink *sink, const struct group *group) {
  struct hit_set set = {0};
  size_t count = 0;
  int64_t last = -1;
  for (const struct group_run *run = group->runs; run < group->runs + group->count; run++) {
    if (run->process != group->example.run.process)
      continue;
    count++;
    if (run->hit > last)
      hit_set_append(&set, run->hit, run->hit);
    last = run->hit > last ? run->hit : last;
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

static void write_other_calls(struct sink *sink, const struct group *group) {
  for (size_t i = 0, shown = 1; i < group->calls.count && shown < MOST_CALLS_SHOWN; i++)
    if (strcmp(group->calls.items[i], group->example.short_call) != 0) {
      write_line(sink, format_text("  or this: %s", group->calls.items[i]));
      shown++;
    }
  if (group->calls.count > MOST_CALLS_SHOWN)
    write_line(sink, format_text("  or %zu more", group->calls.count - MOST_CALLS_SHOWN));
}

static void write_finding(struct sink *sink, const struct group *group) {
  const struct example *example = &group->example;
  write_failure(sink, group, !words_are_equal(example->failure_command, example->command));
  put_printable(sink, format_text("  when this failed: %s", example->call));
  write_command(sink, example->is_in_fork ? ", in a fork of " : ", in ", example->command);
  sink_text(sink, "\n");
  write_other_calls(sink, group);
  if (*example->last_line && !*example->difference)
    write_line(sink, format_text("  last line: %s", example->last_line));
  if (is_hidden(group) && !*example->difference && !has_failure(group, DESCRIPTOR_LEAK))
    sink_text(sink, "  status: the command hides this and exits 0, and so does the replay\n");
  if (example->kept_output)
    write_line(sink, format_text("  output: %s", example->kept_output));
  sink_text(sink, "  ");
  write_hits(sink, group);
  write_shell_line(sink, ". Replay:\n    ", example->replay);
  write_shell_line(sink, "  In gdb:\n    ", example->gdb);
  sink_text(sink, "\n");
}

static void write_known_findings(struct sink *sink, const struct results *results) {
  const char *heading = "Known from the baseline:\n";
  for (size_t i = 0; i < results->groups.count; i++) {
    const struct group *group = results->groups.items[i];
    if (!group->is_known)
      continue;
    sink_text(sink, heading);
    heading = "";
    put_printable(sink, format_text("  %s  ", group->ids.items[0]));
    write_line(sink, describe_failure(group));
  }
  sink_text(sink, *heading ? "" : "\n");
}

static void write_unseen_findings(struct sink *sink, const struct results *results,
                                  enum known_state state, const char *heading) {
  for (size_t i = 0; i < results->known_count; i++) {
    const struct known_finding *known = &results->known[i];
    if (known->state != state)
      continue;
    sink_text(sink, heading);
    heading = "";
    write_line(sink, format_text("  %s  %s", known->ids.items[0], known->description));
  }
  sink_text(sink, *heading ? "" : "\n");
}

static void write_orderly_runs(struct sink *sink, const struct groups *groups) {
  bool any = false;
  for (size_t i = 0; i < groups->count; i++) {
    size_t count = 0;
    bool is_first = !is_finding(groups->items[i]);
    for (size_t j = 0; is_first && j < groups->count; j++)
      if (!is_finding(groups->items[j]) &&
          strcmp(groups->items[j]->example.outcome, groups->items[i]->example.outcome) == 0) {
        is_first = j >= i;
        count += groups->items[j]->count;
      }
    if (is_first)
      put_printable(sink, format_text("%s%s in %zu run%s",
                                      any ? ", " : "Orderly: ", groups->items[i]->example.outcome,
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

static void write_programs(struct sink *sink, const struct results *results) {
  struct table programs = {0};
  struct arena scratch = {0};
  for (size_t i = 0; results->planned && i < results->process_count; i++) {
    const struct swept_process *process = &results->processes[i];
    struct swept_program key = {.path = process->program};
    uint64_t hash = hash_string(0, key.path);
    struct swept_program *program = table_find(&programs, hash, &key, path_order);
    program = program ? program : table_add(&programs, &scratch, hash, &key, sizeof key);
    program->processes++;
    program->hits += process->hits;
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
  sink_text(sink, any && results->heap ? "; mmap and mallocx are not failed" : "");
  sink_text(sink, any ? ".\n" : "");
}

static void write_coverage(struct sink *sink, const struct results *results) {
  if (!results->coverage[SITES].total)
    return;
  put_printable(sink, describe_coverage(results));
  if (results->shard_count && results->shards.count == 1)
    put_printable(sink, format_text(", in shard %" PRIu64 "/%" PRId64,
                                    *(uint64_t *)results->shards.rows[0], results->shard_count));
  sink_text(sink, ".\n");
  if (results->runs_alone)
    write_line(sink, format_text("%" PRId64 " of %" PRId64 " runs started only their own test.",
                                 results->runs_alone, results->runs));
  if (results->stopped_by)
    write_line(sink, format_text("Stopped by %s, after %" PRId64 " of %" PRId64 " planned runs.",
                                 results->stopped_by, results->runs, results->planned));
}

static void write_left_files(struct sink *sink, struct words files) {
  for (size_t i = 0; i < files.count && i < MOST_FILES_SHOWN; i++)
    put_printable(sink, format_text("%s%s", i ? ", " : "Files left behind: ", files.items[i]));
  if (files.count > MOST_FILES_SHOWN)
    put_printable(sink, format_text(" and %zu more, which --format=json lists",
                                    files.count - MOST_FILES_SHOWN));
  sink_text(sink, files.count ? "\n" : "");
}

void write_results_text(struct sink *sink, const struct results *results) {
  for (size_t i = 0; i < results->groups.count; i++)
    if (is_finding(results->groups.items[i]) && !results->groups.items[i]->is_known)
      write_finding(sink, results->groups.items[i]);
  write_known_findings(sink, results);
  write_unseen_findings(sink, results, KNOWN_GONE, "Known from the baseline, and now gone:\n");
  if (!results->shard_count)
    write_unseen_findings(sink, results, KNOWN_UNCHECKED,
                          "Known from the baseline, and not looked for in full:\n");
  const struct groups *clean = &results->clean_groups;
  sink_text(sink, clean->count ? "Already in the clean run, with nothing failed:\n" : "");
  for (size_t i = 0; i < clean->count; i++) {
    sink_text(sink, "  ");
    write_failure(sink, clean->items[i], true);
  }
  sink_text(sink, clean->count ? "\n" : "");
  write_orderly_runs(sink, &results->groups);
  write_programs(sink, results);
  write_coverage(sink, results);
  write_left_files(sink, results->left_files);
  for (size_t i = 0; i < results->remarks.count; i++) {
    sink_text(sink, "Warning: ");
    put_printable(sink, describe_remark(results->remarks.rows[i]));
    sink_text(sink, ".\n");
  }
  put_printable(sink, format_text("%sFailed %" PRId64 " of %" PRId64
                                  " hits of %s in turn%s: %" PRId64 " crashed or hung",
                                  results->interrupted ? "Interrupted. " : "", results->failed,
                                  results->total,
                                  results->io     ? (results->heap ? "the heap and I/O" : "I/O")
                                  : results->heap ? "the heap"
                                                  : results->counter,
                                  results->by_stack ? ", by stack" : "", results->crashes));
  if (results->wrong_runs)
    put_printable(sink, format_text(", %" PRId64 " left a wrong result", results->wrong_runs));
  if (results->leaks || results->leaky_runs)
    put_printable(sink, format_text(", %" PRId64 " leaked", results->leaky_runs));
  sink_text(sink, ". ");
  write_line(sink, describe_verdict(results));
}

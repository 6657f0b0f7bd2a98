#include "sweep.h"

#include "shared/render/report.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  MOST_RANGES_SHOWN = 6,
  MOST_CALLS_SHOWN = 3,
  MOST_PROCESSES_SHOWN = 8,
  LONGEST_COMMAND = 100
};

char *setting_that_fails(const struct sweep *sweep, int64_t hit) {
  struct hit_range failed = {hit, sweep->persistent ? HIT_UNLIMITED : hit};
  return sweep->heap
             ? format_text("%" PRId64 "%s", hit, sweep->persistent ? "-" : "")
             : hit_set_spec(&(struct hit_set){&failed, 1}, sweep->experiment.counter, false);
}

/* As when a script goes on after a crash. */
static bool is_hidden(const struct group *group) {
  return is_finding(group) && strcmp(group->outcome.text, "ok") == 0;
}

static char *replay_of(const struct sweep *sweep, const struct group *group, bool in_gdb) {
  const struct attempt *attempt = &sweep->plan[group->example];
  struct experiment experiment = sweep->experiment;
  experiment.setup.process = attempt->process->selector;
  char *setting = setting_that_fails(sweep, attempt->hit);
  char *breaks = sweep->heap ? format_text("%s", "")
                             : format_text("%s:%" PRId64, experiment.counter, attempt->hit);
  bool wrapped = !sweep->clean.count;
  for (size_t i = 0; i < sweep->clean.count; i++)
    wrapped |= sweep->clean.processes[i].pid != attempt->process->pid ||
               strcmp(sweep->clean.processes[i].program, attempt->process->program) != 0;
  /* A script's interpreter has other arguments than the command. */
  wrapped |= !is_same_command(attempt->process->command, experiment.setup.command);
  char *command =
      replay_text(&experiment, sweep->heap ? NULL : setting, in_gdb ? breaks : NULL, wrapped);
  char *replay = sweep->heap ? format_text("%sINSTR_HEAP=%s %s%s", sweep->variables, setting,
                                           in_gdb ? "INSTR_HEAP_BREAK=1 " : "", command)
                             : format_text("%s%s", sweep->variables, command);
  free(command);
  free(breaks);
  free(setting);
  return replay;
}

/* Frees `text`. */
static void json_made_text(struct json *object, const char *key, char *text) {
  json_text(object, key, text);
  free(text);
}

static void json_text_or_null(struct json *object, const char *key, const char *text) {
  if (text && *text)
    json_text(object, key, text);
  else
    sink_text(json_item(object, key), "null");
}

static void write_json_failure(struct json *object, const struct group *group) {
  json_text_or_null(object, "failure", group->failure.text);
  json_stack(object, "failure_stack", group->failure_stack);
  json_command(object, "failure_command", group->failure_command);
  json_text(object, "last_line", group->last_line);
  if (group->leaked_bytes)
    json_whole(object, "leaked_bytes", group->leaked_bytes);
  struct json threads = JSON_LIST(json_item(object, "other_threads"));
  for (size_t i = 0; i < group->thread_count; i++) {
    struct json thread = JSON_OBJECT(json_item(&threads, NULL));
    json_command(&thread, "command", group->threads[i].command);
    json_stack(&thread, "stack", group->threads[i].stack);
    json_end(&thread);
  }
  json_end(&threads);
}

static void write_json_group(struct sink *sink, const struct sweep *sweep,
                             const struct group *group) {
  const struct attempt *attempt = &sweep->plan[group->example];
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "outcome", group->outcome.text);
  json_made_text(&object, "site", describe_site(&group->site, false));
  struct json hits = JSON_LIST(json_item(&object, "hits"));
  for (size_t i = 0; i < group->count; i++)
    json_whole(&hits, NULL, sweep->plan[group->runs[i]].hit);
  json_end(&hits);
  char *spec = sweep->heap ? NULL : setting_that_fails(sweep, attempt->hit);
  json_made_text(&object, "spec", full_counter_setting(spec));
  free(spec);
  json_flag(&object, "finding", is_finding(group));
  write_json_failure(&object, group);
  json_stack(&object, "stack", group->stack);
  json_command(&object, "command", attempt->process->command);
  json_made_text(&object, "replay", replay_of(sweep, group, false));
  json_flag(&object, "hidden", is_hidden(group));
  json_made_text(&object, "gdb", replay_of(sweep, group, true));
  json_text_or_null(&object, "output", group->kept_output);
  json_end(&object);
}

static void write_json(struct sink *sink, const struct sweep *sweep) {
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "counter", sweep->experiment.typed_counter);
  json_whole(&object, "total", sweep->total);
  json_whole(&object, "runs", (int64_t)sweep->done);
  json_flag(&object, "interrupted", sweep->interrupted);
  struct json list = JSON_LINES(json_item(&object, "groups"));
  for (size_t i = 0; i < sweep->groups.count; i++)
    write_json_group(json_item(&list, NULL), sweep, sweep->groups.items[i]);
  json_end(&list);
  list = JSON_LIST(json_item(&object, "clean_run"));
  for (size_t i = 0; i < sweep->clean_groups.count; i++) {
    struct json failure = JSON_OBJECT(json_item(&list, NULL));
    write_json_failure(&failure, sweep->clean_groups.items[i]);
    json_end(&failure);
  }
  json_end(&list);
  list = JSON_LIST(json_item(&object, "processes"));
  for (size_t i = 0; i < sweep->clean.count; i++) {
    const struct traced_process *process = &sweep->clean.processes[i];
    if (!has_hits(process))
      continue;
    struct json row = JSON_OBJECT(json_item(&list, NULL));
    json_command(&row, "command", process->command);
    json_whole(&row, "hits", process->hit_limit - process->first_hit);
    json_end(&row);
  }
  json_end(&list);
  list = JSON_LIST(json_item(&object, "warnings"));
  for (size_t i = 0; i < sweep->warning_count; i++)
    json_text(&list, NULL, sweep->warnings[i]);
  json_end(&list);
  json_end(&object);
  sink_text(sink, "\n");
}

/* Both free `text`. */
static void write_piece(struct sink *sink, char *text) {
  sink_printable(sink, text);
  free(text);
}

static void write_line(struct sink *sink, char *text) {
  write_piece(sink, text);
  sink_text(sink, "\n");
}

static void write_command(struct sink *sink, const char *before, char **command) {
  char *text = command_text(words_until_null(command));
  write_piece(sink, format_text("%s%.*s%s", before, LONGEST_COMMAND, text,
                                strlen(text) > LONGEST_COMMAND ? "..." : ""));
  free(text);
}

static void write_stack(struct sink *sink, const char *before, struct stack stack) {
  struct stack own = own_frames(stack);
  sink_text(sink, stack.count ? before : "");
  /* The function of the system's that the program had called. */
  if (own.count < stack.count)
    write_piece(sink, format_text("%s < ", own.frames[-1].function));
  write_piece(sink, describe_stack(own, FRAMES_SHOWN));
}

static void write_failure(struct sink *sink, const struct group *group, bool names_process) {
  sink_printable(sink, group->failure.text);
  bool leaks = strcmp(group->failure.text, "leak") == 0;
  if (leaks)
    write_piece(sink, format_text(", %" PRId64 " byte%s", group->leaked_bytes,
                                  group->leaked_bytes == 1 ? "" : "s"));
  if (is_uncaught_exception(group->failure_stack))
    sink_text(sink, ", uncaught exception");
  if (strcmp(group->failure.text, "unfinished") == 0)
    sink_text(sink, "   a process that the command started did not finish");
  write_stack(sink, leaks ? "   allocated in " : "   in ", group->failure_stack);
  if (names_process && group->failure_command && *group->failure_command)
    write_command(sink, ", in ", group->failure_command);
  sink_text(sink, "\n");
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
  for (; count < group->count && sweep->plan[group->runs[count]].process == process; count++)
    hit_set_append(&set, sweep->plan[group->runs[count]].hit, sweep->plan[group->runs[count]].hit);
  sink_text(sink, group->count == 1 ? "1 run (hit " : "");
  if (group->count > 1)
    write_piece(sink, format_text("%zu runs (hits ", group->count));
  for (size_t i = 0; i < set.count && i < MOST_RANGES_SHOWN; i++) {
    write_piece(sink, format_text("%s%" PRId64, i ? ", " : "", set.ranges[i].first));
    if (set.ranges[i].last > set.ranges[i].first)
      write_piece(sink, format_text("-%" PRId64, set.ranges[i].last));
  }
  sink_text(sink, set.count > MOST_RANGES_SHOWN ? ", ..." : "");
  sink_text(sink, count < group->count ? ", and in other processes)" : ")");
  hit_set_free(&set);
}

static void write_finding(struct sink *sink, const struct sweep *sweep, const struct group *group) {
  const struct traced_process *process = sweep->plan[group->example].process;
  write_failure(sink, group,
                group->failure_command &&
                    !is_same_command(group->failure_command, process->command));
  write_piece(sink, format_text("  when this failed: %s", group->call));
  write_command(sink, process->forked ? ", in a fork of " : ", in ", process->command);
  sink_text(sink, "\n");
  for (size_t i = 1; i < group->call_count && i < MOST_CALLS_SHOWN; i++)
    write_line(sink, format_text("  or this: %s", group->calls[i]));
  if (group->call_count > MOST_CALLS_SHOWN)
    write_line(sink, format_text("  or %zu more", group->call_count - MOST_CALLS_SHOWN));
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
      write_piece(sink, format_text("%s%s in %zu run%s", any ? ", " : "Orderly: ",
                                    groups->items[i]->outcome.text, count, count == 1 ? "" : "s"));
    any |= is_first;
  }
  sink_text(sink, any ? ".\n" : "");
}

static bool is_first_of_program(const struct trace *trace, size_t position) {
  for (size_t i = 0; i < position; i++)
    if (has_hits(&trace->processes[i]) &&
        strcmp(trace->processes[i].program, trace->processes[position].program) == 0)
      return false;
  return has_hits(&trace->processes[position]);
}

static void write_programs(struct sink *sink, const struct sweep *sweep) {
  const struct trace *clean = &sweep->clean;
  bool any = false;
  for (size_t i = 0; i < clean->count; i++) {
    if (!is_first_of_program(clean, i))
      continue;
    size_t processes = 0;
    int64_t hits = 0;
    for (const struct traced_process *other = clean->processes;
         other < clean->processes + clean->count; other++)
      if (has_hits(other) && strcmp(other->program, clean->processes[i].program) == 0) {
        processes++;
        hits += other->hit_limit - other->first_hit;
      }
    write_piece(sink, format_text("%s%s (%" PRId64 " hit%s",
                                  any ? ", " : "Swept: ", basename(clean->processes[i].program),
                                  hits, hits == 1 ? "" : "s"));
    if (processes > 1)
      write_piece(sink, format_text(" in %zu processes", processes));
    sink_text(sink, ")");
    any = true;
  }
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
  for (size_t i = 0; i < sweep->warning_count; i++)
    write_line(sink, format_text("Warning: %s.", sweep->warnings[i]));
  write_piece(sink,
              format_text("%sFailed %zu of %" PRId64 " hits of %s in turn%s: %zu crashed or hung",
                          sweep->interrupted ? "Interrupted. " : "", sweep->done, sweep->total,
                          sweep->heap ? "the heap" : sweep->experiment.typed_counter,
                          sweep->by_stack ? ", by stack" : "", sweep->crashes));
  if (sweep->leaks || sweep->leaky_runs)
    write_piece(sink, format_text(", %zu leaked", sweep->leaky_runs));
  write_line(sink, format_text(". %zu finding%s.", findings, findings == 1 ? "" : "s"));
}

static int run_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(*(const size_t *)left, *(const size_t *)right);
}

static int rank_of(const struct group *group) {
  return is_finding(group) ? strcmp(group->failure.text, "leak") == 0
                           : 2 + (strcmp(group->outcome.text, "ok") == 0);
}

/* The worst first. */
static int group_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  int order = COMPARE_NUMBERS(rank_of(a), rank_of(b));
  return order ? order : COMPARE_NUMBERS(a->example, b->example);
}

void write_sweep_report(struct sweep *sweep) {
  warn_of_trials(sweep);
  for (size_t i = 0; i < sweep->groups.count; i++)
    qsort(sweep->groups.items[i]->runs, sweep->groups.items[i]->count, sizeof(size_t), run_order);
  sort_rows((void **)sweep->groups.items, sweep->groups.count, group_order);
  struct output output;
  (sweep->experiment.as_json ? write_json : write_text)(output_open(&output, NULL), sweep);
  output_close(&output);
}

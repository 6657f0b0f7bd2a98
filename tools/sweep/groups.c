#include "sweep.h"

#include "trial/reports.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* A trial that has ended. */
struct result {
  const struct trial *trial;
  const struct trace *trace;
  size_t run;
  const struct note *failed; /* NULL if the call was not noted */
  struct watched_row site;
};

struct group_key {
  const char *text;
  struct group *group;
};

static int key_order(const void *left, const void *right) {
  return strcmp(((const struct group_key *)left)->text, ((const struct group_key *)right)->text);
}

/* Frees `text`. */
static const char *kept(struct sweep *sweep, char *text) {
  const char *copy = arena_string(&sweep->arena, text);
  free(text);
  return copy;
}

static struct group **group_for(struct sweep *sweep, struct groups *groups, char *text) {
  uint64_t hash = hash_string(0, text);
  struct group_key key = {text, NULL};
  struct group_key *found = table_find(&groups->by_key, hash, &key, key_order);
  if (!found) {
    key.text = arena_string(&sweep->arena, text);
    found = table_add(&groups->by_key, &sweep->arena, hash, &key, sizeof key);
  }
  free(text);
  return &found->group;
}

static struct stack failed_stack(const struct result *result) {
  return result->failed ? result->failed->stack : (struct stack){0};
}

static char *describe_call(const struct result *result, size_t most_frames) {
  struct stack stack = own_frames(failed_stack(result));
  const char *function = result->site.function;
  /* Without debug information, a gate knows its own place better. */
  bool site_is_better = *result->site.file && (!stack.count || !*stack.frames->file);
  bool is_own_frame = stack.count && strcmp(stack.frames->function, function) == 0;
  /* The program's line may call opendir, say, and not malloc. */
  const char *called =
      stack.count < failed_stack(result).count ? stack.frames[-1].function : function;
  char *site = site_is_better                  ? describe_site(&result->site, true)
               : strcmp(called, function) != 0 ? format_text("%s < %s", function, called)
                                               : format_text("%s", is_own_frame ? "" : function);
  size_t shown = site_is_better && stack.count;
  char *callers =
      describe_stack((struct stack){.frames = stack.frames + shown, .count = stack.count - shown},
                     most_frames - shown);
  char *text = format_text("%s%s%s", site, *site && *callers ? " < " : "", callers);
  free(callers);
  free(site);
  return text;
}

static void keep_output(struct sweep *sweep, struct group *group, const struct result *result,
                        pid_t pid) {
  if (!group->kept_output)
    group->kept_output =
        kept(sweep, format_text("%s/finding-%zu.txt", sweep->keep, ++sweep->kept_count));
  FILE *file = fopen(group->kept_output, "we");
  if (!file)
    die("cannot write %s: %s", group->kept_output, strerror(errno));
  fwrite(result->trial->output.bytes, 1, result->trial->output.size, file);
  struct text report = read_whole(format_text("%s/" REPORT_FILE ".%d", result->trial->folder, pid));
  fwrite(report.string, 1, report.size, file);
  free(report.string);
  if (fclose(file) != 0)
    die("cannot write %s: %s", group->kept_output, strerror(errno));
}

static void set_example(struct sweep *sweep, struct group *group, const struct result *result,
                        const struct note *note) {
  struct arena *arena = &sweep->arena;
  group->example = result->run;
  group->outcome = name_outcome(result->trial->outcome);
  group->site = copy_site(&result->site, arena);
  group->call = kept(sweep, describe_call(result, FRAMES_SHOWN));
  stack_free(&group->stack);
  stack_free(&group->failure_stack);
  group->stack = stack_copy(failed_stack(result));
  group->failure_stack = stack_copy(note ? note->stack : (struct stack){0});
  group->failure_command = note ? copy_command(note->process->command, arena) : NULL;
  group->leaked_bytes = note && is_leak(note) ? note->number : 0;
  pid_t pid = note ? note->pid : result->failed ? result->failed->pid : 0;
  group->last_line = kept(sweep, capture_last_line(&result->trial->output, pid));
  while (group->thread_count)
    stack_free(&group->threads[--group->thread_count].stack);
  for (size_t i = 0; note && note->kind == NOTE_THREAD && i < result->trace->note_count; i++) {
    const struct note *thread = &result->trace->notes[i];
    if (thread->kind != NOTE_THREAD || thread == note ||
        (thread->pid != pid && is_system_path(thread->process->program)))
      continue;
    group->threads = make_room(group->threads, group->thread_count, sizeof *group->threads);
    group->threads[group->thread_count++] = (struct thread_stack){
        copy_command(thread->process->command, arena), stack_copy(thread->stack)};
  }
  if (sweep->keep && is_finding(group) && sweep->planned)
    keep_output(sweep, group, result, pid);
}

static void add_call(struct sweep *sweep, struct group *group, const struct result *result) {
  struct stack stack = own_frames(failed_stack(result));
  char *call = describe_call(result, stack.count - past_allocators(stack).count + 1);
  size_t i = 0;
  while (i < group->call_count && strcmp(group->calls[i], call) != 0)
    i++;
  if (i == group->call_count) {
    group->calls = make_room(group->calls, group->call_count, sizeof *group->calls);
    group->calls[group->call_count++] = arena_string(&sweep->arena, call);
  }
  if (group->example == result->run) {
    const char *first = group->calls[0];
    group->calls[0] = group->calls[i];
    group->calls[i] = first;
  }
  free(call);
}

/* With no fault, the run was orderly. */
static void add_to_group(struct sweep *sweep, struct groups *groups, const struct result *result,
                         const struct fault *fault) {
  char *site = describe_site(&result->site, false);
  struct group **place =
      group_for(sweep, groups,
                fault ? fault_place(fault, failed_stack(result), sweep->heap ? NULL : site)
                      : format_text("%s at %s", name_outcome(result->trial->outcome).text, site));
  free(site);
  /* Where a leak is put depends on the failed call too, but one stack is one leak. */
  struct group **path =
      fault && is_leak(fault->note) ? group_for(sweep, groups, fault_path(fault)) : place;
  struct group *group = *path ? *path : *place;
  if (!group) {
    group = arena_allocate(&sweep->arena, sizeof *group);
    group->failure = fault ? fault->failure : (struct outcome_name){""};
    groups->items = make_room(groups->items, groups->count, sizeof group);
    groups->items[groups->count++] = group;
  }
  *path = group;
  *place = *place ? *place : group;
  if (group->count && group->runs[group->count - 1] == result->run)
    return;
  if (!group->count || result->run < group->example)
    set_example(sweep, group, result, fault ? fault->note : NULL);
  group->runs = make_room(group->runs, group->count, sizeof *group->runs);
  group->runs[group->count++] = result->run;
  if (fault)
    add_call(sweep, group, result);
}

uint64_t flags_of(const struct trace *trace, pid_t pid) {
  uint64_t flags = 0;
  for (size_t i = 0; i < trace->count; i++)
    flags |= trace->processes[i].pid == pid ? trace->processes[i].flags : 0;
  return flags;
}

/* Of those that the command started, and whose crashes the preloaded library cannot note. */
static size_t count_unfinished(const struct trial *trial, const struct trace *trace,
                               const struct snapshot *run) {
  size_t count = 0;
  for (size_t i = 0; i < run->processes.count; i++) {
    const struct process_row *row = run->processes.rows[i];
    count += !row->finished && row->pid != (uint64_t)trial->leader &&
             !(flags_of(trace, (pid_t)row->pid) & TRACE_PROBED);
  }
  return count;
}

void record_clean_run(struct sweep *sweep, const struct trial *trial, const struct trace *trace) {
  struct result result = {trial, trace, 0, NULL, {.function = "", .caller = "", .file = ""}};
  struct faults faults = find_faults(trace, trial->outcome, &sweep->baseline);
  for (size_t i = 0; i < faults.count; i++) {
    add_to_group(sweep, &sweep->clean_groups, &result, &faults.items[i]);
    sweep->clean_run_leaks |= is_leak(faults.items[i].note);
  }
  free(faults.items);
  baseline_add(&sweep->baseline, trace);
  struct snapshot run;
  trial_load(trial, &run);
  sweep->unfinished_when_clean = count_unfinished(trial, trace, &run);
  snapshot_free(&run);
}

static struct watched_row site_of_allocation(const struct note *failed) {
  struct stack stack = failed ? own_frames(failed->stack) : (struct stack){0};
  if (!stack.count)
    return (struct watched_row){.function = failed ? failed->text : "?", .caller = "", .file = ""};
  return (struct watched_row){.function = failed->text,
                              .caller = stack.frames->function,
                              .file = stack.frames->file,
                              .line = (uint64_t)stack.frames->line};
}

/* Of the process whose call was failed. The command's own end is its outcome. */
static bool has_no_end(const struct result *result) {
  uint64_t flags = result->failed ? flags_of(result->trace, result->failed->pid) : 0;
  return flags & TRACE_PROBED && !(flags & TRACE_ENDED) &&
         result->failed->pid != result->trial->leader;
}

/* As by SIGKILL, or when a thread has no stack left for a handler. A forked child may just have
   outlived the command, in its group or as a daemon. */
static bool vanished(const struct sweep *sweep, const struct result *result) {
  const struct traced_process *clean = sweep->plan[result->run].process;
  return has_no_end(result) && flags_of(&sweep->clean, clean->pid) & TRACE_ENDED &&
         !(clean->forked && (result->trial->was_outlived || kill(result->failed->pid, 0) == 0));
}

static bool missed_leak_check(const struct sweep *sweep, const struct result *result) {
  bool missed =
      result->failed && !(flags_of(result->trace, result->failed->pid) & TRACE_LEAKS_CHECKED);
  for (size_t i = 0; i < result->trace->note_count; i++)
    missed |= result->trace->notes[i].kind == NOTE_NO_LEAK_CHECK;
  return sweep->leaks && missed;
}

void record_run(struct sweep *sweep, const struct trial *trial, size_t run) {
  struct trace trace;
  struct snapshot snapshot;
  trial_trace(trial, &trace);
  trial_load(trial, &snapshot);
  int64_t hit = sweep->plan[run].hit;
  struct result result = {trial, &trace, run, trace_find_hit(&trace, hit), {0}};
  struct sites sites = find_sites(&snapshot, hit);
  result.site = sweep->heap ? site_of_allocation(result.failed) : *sites.likeliest;
  struct faults faults = find_faults(&trace, trial->outcome, &sweep->baseline);
  if (!faults.count && (vanished(sweep, &result) ||
                        count_unfinished(trial, &trace, &snapshot) > sweep->unfinished_when_clean))
    faults_add(&faults, "unfinished", NULL);
  bool crashed = false;
  for (size_t i = 0; i < faults.count; i++) {
    add_to_group(sweep, &sweep->groups, &result, &faults.items[i]);
    crashed |= !is_leak(faults.items[i].note);
  }
  if (!faults.count)
    add_to_group(sweep, &sweep->groups, &result, NULL);
  if (!crashed)
    note_bystanders(sweep, &trace, result.failed ? result.failed->pid : 0, run);
  sweep->done++;
  sweep->crashes += crashed;
  sweep->leaky_runs += faults.count && !crashed;
  sweep->unreached += !result.failed && !sites.count;
  sweep->cut_short += !faults.count && has_no_end(&result);
  sweep->unchecked += !faults.count && missed_leak_check(sweep, &result);
  sweep->fails_calls |= !sweep->heap && *result.site.caller;
  free(faults.items);
  snapshot_free(&snapshot);
  trace_free(&trace);
}

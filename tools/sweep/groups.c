/* Sorts the runs by bug, and keeps an example of each. */
#include "sweep.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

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
  return named_stack(result->failed ? result->failed->stack : NULL);
}

/* libstdc++'s operator new is failed through the malloc that it calls. */
static const char *failed_function(const struct result *result) {
  struct stack stack = failed_stack(result);
  bool is_in_new = !*result->failed->file && stack.count && stack.frames->is_system &&
                   has_prefix(stack.frames->function, "operator new");
  return is_in_new ? "operator new" : result->failed->text;
}

static struct site site_of(const struct result *result) {
  const struct note *failed = result->failed;
  struct stack stack = own_frames(failed_stack(result));
  if (!failed)
    return UNKNOWN_SITE;
  if (*failed->file || !stack.count)
    return (struct site){failed->text, failed->caller, failed->file, failed->line};
  return (struct site){failed_function(result), stack.frames->function, stack.frames->file,
                       (uint64_t)stack.frames->line};
}

static char *describe_call(const struct result *result, size_t most_frames) {
  struct stack stack = own_frames(failed_stack(result));
  struct site known = site_of(result);
  const char *function = known.function;
  /* Without debug information, a gate knows its own place better. */
  bool site_is_better = *known.file && (!stack.count || !*stack.frames->file);
  bool is_own_frame = stack.count && strcmp(stack.frames->function, function) == 0;
  /* The program's line may call opendir, say, and not malloc. */
  const char *called =
      stack.count < failed_stack(result).count ? stack.frames[-1].function : function;
  char *site = site_is_better                  ? describe_site(&known, true)
               : !has_prefix(called, function) ? format_text("%s < %s", function, called)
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
  const struct capture *output = &result->trial->output;
  write_file(group->kept_output, (struct span){output->bytes, output->bytes + output->size},
             O_TRUNC);
  char *path = format_text("%s/" REPORT_FILE ".%d", result->trial->folder, pid);
  struct span report = read_file(path);
  write_file(group->kept_output, report, O_APPEND);
  free((char *)report.begin);
  free(path);
}

static void replace_stack(struct stack *kept_stack, struct raw_stack *stack) {
  stack_free(kept_stack);
  *kept_stack = stack_copy(named_stack(stack));
}

static void keep_other_threads(struct sweep *sweep, struct group *group, const struct trace *trace,
                               const struct note *note) {
  while (group->thread_count)
    stack_free(&group->threads[--group->thread_count].stack);
  for (size_t i = 0; note && note->kind == NOTE_THREAD && i < trace->note_count; i++) {
    const struct note *thread = &trace->notes[i];
    if (thread->kind != NOTE_THREAD || thread == note ||
        (thread->process != note->process && is_system_path(thread->process->program)))
      continue;
    group->threads = make_room(group->threads, group->thread_count, sizeof *group->threads);
    group->threads[group->thread_count++] =
        (struct thread_stack){words_copy(thread->process->command, &sweep->arena),
                              stack_copy(named_stack(thread->stack))};
  }
}

static void set_example(struct sweep *sweep, struct group *group, const struct result *result,
                        const struct note *note) {
  struct site site = site_of(result);
  group->example = result->run;
  group->outcome = name_outcome(result->trial->outcome);
  group->site = copy_site(&site, &sweep->arena);
  group->call = kept(sweep, describe_call(result, FRAMES_SHOWN));
  replace_stack(&group->stack, result->failed ? result->failed->stack : NULL);
  replace_stack(&group->failure_stack, note ? note->stack : NULL);
  replace_stack(&group->first_free, note ? note->other_stack : NULL);
  group->failure_command =
      words_copy(note ? note->process->command : (struct words){0}, &sweep->arena);
  group->leaked_bytes = note && is_leak(note) ? note->number : 0;
  pid_t pid = note ? note->process->pid : result->failed ? result->failed->process->pid : 0;
  group->last_line = kept(sweep, capture_last_line(&result->trial->output, pid));
  keep_other_threads(sweep, group, &result->trial->trace, note);
  if (sweep->keep && is_finding(group) && sweep->planned)
    keep_output(sweep, group, result, pid);
}

static void add_call(struct sweep *sweep, struct group *group, const struct result *result) {
  struct stack stack = own_frames(failed_stack(result));
  char *call = describe_call(result, stack.count - past_allocators(stack).count + 1);
  size_t i = 0;
  while (i < group->calls.count && strcmp(group->calls.items[i], call) != 0)
    i++;
  if (i == group->calls.count)
    words_add(&group->calls, arena_string(&sweep->arena, call));
  if (group->example == result->run) {
    const char *first = group->calls.items[0];
    group->calls.items[0] = group->calls.items[i];
    group->calls.items[i] = first;
  }
  free(call);
}

static char *key_of(const struct sweep *sweep, const struct result *result,
                    const struct fault *fault) {
  struct site known = site_of(result);
  char *site = describe_site(&known, false);
  char *key = fault ? fault_place(fault, failed_stack(result), sweep->heap ? NULL : site)
                    : format_text("%s at %s", name_outcome(result->trial->outcome).text, site);
  free(site);
  return key;
}

/* The replay of a joint trial does not depend on which twin starts first. */
static bool is_better_example(const struct sweep *sweep, size_t run, const struct group *group) {
  int order = COMPARE_NUMBERS(!sweep->plan[run].twins, !sweep->plan[group->example].twins);
  return order ? order < 0 : run < group->example;
}

void add_to_group(struct sweep *sweep, struct groups *groups, const struct result *result,
                  const struct fault *fault) {
  struct group **place = group_for(sweep, groups, key_of(sweep, result, fault));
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
  if (!group->count || is_better_example(sweep, result->run, group))
    set_example(sweep, group, result, fault ? fault->note : NULL);
  group->runs = make_room(group->runs, group->count, sizeof *group->runs);
  group->runs[group->count++] = result->run;
  if (fault)
    add_call(sweep, group, result);
}

static int run_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(*(const size_t *)left, *(const size_t *)right);
}

static int rank_of(const struct group *group) {
  return is_finding(group) ? has_failure(group, "leak")
                           : 2 + (strcmp(group->outcome.text, "ok") == 0);
}

/* The worst first. */
static int group_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  int order = COMPARE_NUMBERS(rank_of(a), rank_of(b));
  return order ? order : COMPARE_NUMBERS(a->example, b->example);
}

/* Both lists of runs are in order. */
static bool has_runs_of(const struct group *group, const struct group *other) {
  size_t found = 0;
  for (size_t i = 0; i < group->count && found < other->count; i++)
    found += group->runs[i] == other->runs[found];
  return found == other->count;
}

/* One early return drops all the blocks that its function holds. In a loop, it may hold more in
   later turns. So a leak that comes only with another, and after all the same calls, is the same
   bug. */
static bool takes_in(const struct group *group, const struct group *other) {
  return has_failure(group, "leak") && has_failure(other, "leak") &&
         group->calls.count == other->calls.count && has_runs_of(group, other);
}

/* Of two leaks in the same runs, the one that is allocated on the earlier line leads. */
static int leak_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  int order = COMPARE_NUMBERS(b->count, a->count);
  struct stack ours = past_allocators(a->failure_stack);
  struct stack theirs = past_allocators(b->failure_stack);
  if (order || !ours.count || !theirs.count)
    return order;
  order = strcmp(ours.frames->file, theirs.frames->file);
  order = order ? order : COMPARE_NUMBERS(ours.frames->line, theirs.frames->line);
  return order ? order : COMPARE_NUMBERS(ours.frames->address, theirs.frames->address);
}

static void join_leaks(struct groups *groups) {
  sort_rows((void **)groups->items, groups->count, leak_order);
  size_t count = 0;
  for (size_t i = 0; i < groups->count; i++) {
    struct group *group = groups->items[i];
    size_t j = has_failure(group, "leak") ? 0 : count;
    while (j < count && !takes_in(groups->items[j], group))
      j++;
    if (j == count) {
      groups->items[count++] = group;
      continue;
    }
    struct group *leader = groups->items[j];
    leader->other_leaks = make_room(leader->other_leaks, leader->other_leak_count, sizeof group);
    leader->other_leaks[leader->other_leak_count++] = group;
    if (group->kept_output)
      unlink(group->kept_output);
  }
  groups->count = count;
}

void finish_groups(struct sweep *sweep) {
  struct groups *groups = &sweep->groups;
  for (size_t i = 0; i < groups->count; i++)
    qsort(groups->items[i]->runs, groups->items[i]->count, sizeof(size_t), run_order);
  join_leaks(groups);
  sort_rows((void **)groups->items, groups->count, group_order);
}

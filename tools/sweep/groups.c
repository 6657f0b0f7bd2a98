/* Describes a run for the results, which must outlast its trace. */
#include "sweep.h"

#include "base/files.h"
#include "base/keyed.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Frees `text`. */
static const char *kept(struct sweep *sweep, char *text) {
  const char *copy = arena_string(&sweep->arena, text);
  free(text);
  return copy;
}

/* Once main has returned, `exit` is the only frame that says anything. */
static struct stack failed_stack(const struct result *result) {
  struct stack stack = named_stack(result->failed ? result->failed->stack : NULL);
  struct stack own = own_frames(stack);
  bool is_after_main =
      own.count == 1 && stack.count > 1 && has_prefix(own.frames[-1].function, "__libc_start_main");
  for (size_t i = 0; is_after_main && i < stack.count; i++)
    if (strcmp(stack.frames[i].function, "exit") == 0)
      return (struct stack){.frames = stack.frames + i, .count = 1};
  return stack;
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

/* Output */

/* Shards may share the folder. */
static const char *output_path(struct sweep *sweep, const char *kind, size_t number) {
  const char *shard = sweep->shard ? arena_format(&sweep->arena, "%" PRId64 "-", sweep->shard) : "";
  return arena_format(&sweep->arena, "%s/%s-%s%zu.txt", sweep->keep, kind, shard, number);
}

static void keep_output(const char *file, const struct trial *trial, pid_t pid) {
  write_file(file, capture_text(&trial->output), O_TRUNC);
  char *path = format_text("%s/" REPORT_FILE ".%d", trial->folder, pid);
  struct span report = read_file(path);
  write_file(file, report, O_APPEND);
  free((char *)report.begin);
  free(path);
}

void name_kept_outputs(struct sweep *sweep) {
  const struct results *results = &sweep->results;
  for (size_t i = 0; i < results->sightings.count; i++) {
    const char **own = &results->sightings.items[i]->example.kept_output;
    size_t j = 0;
    while (*own && j < results->groups.count &&
           results->groups.items[j]->example.kept_output != *own)
      j++;
    const char *name =
        *own && j < results->groups.count ? output_path(sweep, "finding", j + 1) : NULL;
    if (name && rename(*own, name) == 0) {
      *own = results->groups.items[j]->example.kept_output = name;
    } else if (*own && !name) {
      unlink(*own);
      *own = NULL;
    }
  }
}

/* Examples */

static void keep_other_threads(struct sweep *sweep, struct example *example,
                               const struct trace *trace, const struct note *note) {
  for (size_t i = 0; note && note->kind == NOTE_THREAD && i < trace->note_count; i++) {
    const struct note *thread = &trace->notes[i];
    if (thread->kind != NOTE_THREAD || thread == note ||
        (thread->process != note->process && is_system_path(thread->process->program)))
      continue;
    example->threads = make_room(example->threads, example->thread_count, sizeof *example->threads);
    example->threads[example->thread_count++] =
        (struct thread_stack){words_copy(thread->process->command, &sweep->arena),
                              stack_copy(named_stack(thread->stack), &sweep->arena)};
  }
}

static void describe_attempt(struct sweep *sweep, struct example *example, struct attempt attempt,
                             const char *failure) {
  example->command = attempt.process->command;
  example->is_in_fork = attempt.process->lineage;
  example->replay = kept(sweep, replay_of(sweep, attempt, failure, false));
  example->gdb = kept(sweep, replay_of(sweep, attempt, failure, true));
  /* A script gives this to the whole command. */
  attempt.is_alone = false;
  const char *spec = settings_for(sweep, &attempt, &sweep->arena).variables[VARIABLE_COUNTER];
  example->spec = spec ? spec : "";
}

static void describe_run(struct sweep *sweep, struct example *example, const struct result *result,
                         const struct note *note) {
  struct arena *arena = &sweep->arena;
  struct site site = site_of(result);
  example->outcome = arena_string(arena, name_outcome(result->trial->outcome).text);
  example->site = kept(sweep, describe_site(&site, false));
  example->call = result->failed ? kept(sweep, describe_call(result, FRAMES_SHOWN)) : "";
  example->stack = stack_copy(failed_stack(result), arena);
  example->failure_stack = stack_copy(named_stack(note ? note->stack : NULL), arena);
  example->first_free =
      stack_copy(named_stack(note && note->kind == NOTE_REPORT ? note->other_stack : NULL), arena);
  example->failure_command = words_copy(note ? note->process->command : (struct words){0}, arena);
  example->leaked_bytes = note && is_leak(note) ? note->number : 0;
  pid_t pid = note ? note->process->pid : result->failed ? result->failed->process->pid : 0;
  example->last_line = kept(sweep, capture_last_line(&result->trial->output, pid));
  keep_other_threads(sweep, example, &result->trial->trace, note);
  if (example->kept_output)
    keep_output(example->kept_output, result->trial, pid);
}

/* Groups */

static char *place_of(const struct sweep *sweep, const struct result *result,
                      const struct fault *fault, bool is_lasting) {
  struct site site = site_of(result);
  /* It has left the user's code, so it makes no odds which test has not caught it. */
  if (fault && fault->note && sweep->within.typed &&
      is_uncaught_exception(named_stack(fault->note->stack)))
    return format_text("%s uncaught", fault->failure.text);
  if (fault)
    return fault_place(fault, failed_stack(result), uses_gates(sweep) ? &site : NULL, is_lasting);
  struct text text;
  fputs(name_outcome(result->trial->outcome).text, text_open(&text));
  write_place_of_site(&(struct place_text){text.stream, is_lasting}, &site);
  return text_close(&text);
}

/* The function in which the failed call and the fault meet, or NULL. A wrong result has no place
   of its own, so it is put down to the caller of any wrapper. */
static const struct frame *culprit_of(const struct result *result, const struct fault *fault) {
  const struct note *note = fault->note;
  struct stack failed = failed_stack(result);
  if (fault->difference && failed.count)
    return past_helpers(past_allocators(failed), "write,flush,sync,close,read,open,put").frames;
  if (!note || note->kind == NOTE_THREAD || strcmp(note->text, STACK_OVERFLOW) == 0 ||
      is_uncaught_exception(named_stack(note->stack)))
    return NULL;
  return meeting_frame(named_stack(note->stack), failed);
}

/* An id of that function, or NULL. Two functions that each drop a block of one constructor's have
   one place, and a baseline must not accept both for one. */
static const char *id_of_culprit(struct sweep *sweep, const struct result *result,
                                 const struct fault *fault, const char *place,
                                 struct arena *arena) {
  const struct frame *frame = fault && result->failed ? culprit_of(result, fault) : NULL;
  if (!frame || frame->is_system || !*frame->file || !is_within(&sweep->within, frame))
    return NULL;
  return id_text(
      hash_string(hash_string(hash_string(0, place), basename(frame->file)), frame->function),
      arena);
}

static struct group *sighting_of(struct sweep *sweep, struct groups *groups,
                                 const struct result *result, const struct fault *fault) {
  struct results *results = &sweep->results;
  char *place = place_of(sweep, result, fault, false);
  char *lasting = place_of(sweep, result, fault, true);
  /* The clean run's leaks have no failed call that could put one stack in two places. */
  char *path = fault && is_leak(fault->note) && result->failed ? fault_path(fault) : NULL;
  struct arena scratch = {0};
  const char *id = id_text(hash_string(0, lasting), &scratch);
  const char *culprit = id_of_culprit(sweep, result, fault, lasting, &scratch);
  bool is_new_bug = culprit && is_known_id(results, id) && !is_known_id(results, culprit);
  struct group *group =
      sighting_like(results, groups,
                    &(struct group){fault ? fault->failure.text : "",
                                    is_new_bug ? ARENA_JOIN(&scratch, place, " ", culprit) : place,
                                    path ? path : "", .ids = WORDS(is_new_bug ? culprit : id)});
  add_missing(results, &group->ids, WORDS(id, culprit ? culprit : id));
  arena_free(&scratch);
  free(path);
  free(lasting);
  free(place);
  return group;
}

/* Of the blocks that one run leaks, the first stands for all. */
static void announce(struct sweep *sweep, const struct group *group, const struct result *result) {
  bool is_new = keyed_add(&sweep->announced, hash_string(0, group->place), &sweep->arena);
  if (*group->path)
    is_new &= keyed_add(&sweep->announced, hash_string(0, group->path), &sweep->arena);
  if (!is_new || is_known_id(&sweep->results, group->ids.items[0]) ||
      !keyed_add(&sweep->announced, hash_string(result->run, group->failure), &sweep->arena))
    return;
  char *text = describe_failure(group);
  complain("found %s", text);
  complain("  replay: %s", group->example.replay);
  free(text);
}

void add_to_group(struct sweep *sweep, struct groups *groups, const struct result *result,
                  const struct fault *fault) {
  bool is_trial = groups == &sweep->results.sightings;
  const struct attempt *attempt = is_trial ? &sweep->plan[result->run] : NULL;
  struct group *group = sighting_of(sweep, groups, result, fault);
  struct example example = {.short_call = "",
                            .spec = "",
                            .replay = "",
                            .gdb = "",
                            .kept_output = group->example.kept_output};
  if (is_trial) {
    example.run =
        (struct group_run){(int64_t)attempt->position, attempt->hit,
                           attempt->run == sweep->clean ? member_of(sweep, attempt)->row : -1};
    example.is_joint = attempt->twins;
    group_add_run(group, example.run);
    struct arena scratch = {0};
    if (fault)
      add_missing(&sweep->results, &group->sites,
                  WORDS(id_text(attempt->place->site_id, &scratch)));
    arena_free(&scratch);
  }
  struct stack stack = own_frames(failed_stack(result));
  char *call = fault && result->failed
                   ? describe_call(result, stack.count - past_allocators(stack).count + 1)
                   : NULL;
  if (call)
    add_missing(&sweep->results, &group->calls, WORDS(call));
  if (is_better_example(&example, group)) {
    example.short_call = call ? arena_string(&sweep->arena, call) : "";
    if (sweep->keep && fault && is_trial && !example.kept_output)
      example.kept_output = output_path(sweep, ".instr-run", groups->count);
    if (is_trial)
      describe_attempt(sweep, &example, *attempt, group->failure);
    describe_run(sweep, &example, result, fault ? fault->note : NULL);
    example.difference =
        fault && fault->difference ? arena_string(&sweep->arena, fault->difference) : "";
    /* A flush at the exit has no line of its own, so the place where its stream began is shown. */
    if (fault && fault->output && example.stack.count &&
        own_frames(example.stack).frames->is_system)
      example.failure_stack = stack_copy(named_stack(fault->output->other_stack), &sweep->arena);
    free(group->example.threads);
    group->example = example;
  }
  free(call);
  if (fault && is_trial)
    announce(sweep, group, result);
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
    struct group group = {note->text, .example = {.difference = "",
                                                  .failure_stack = named_stack(note->stack),
                                                  .first_free = named_stack(note->other_stack),
                                                  .leaked_bytes = note->number}};
    sink_text(sink, "instr: ");
    write_failure(sink, &group, false);
  }
  sink_flush(sink);
}

/* Judges a trial whose program exits 0 and says nothing of the failure: has it given what the clean
   runs give?

   Two clean runs may agree by chance, as on the time of day. So a difference counts only if it
   comes again after a *control*, which is the same trial with nothing failed. A program may also
   vary only now and then, so its first finding takes more of those. */
#include "outputs.h"
#include "sweep.h"

#include "base/keyed.h"

#include <inttypes.h>
#include <stdlib.h>

/* How many trials in a row must differ, with a control that shows nothing new between each two. */
enum {
  SIGHTINGS_FOR_FIRST = 4,
  SIGHTINGS_FOR_LATER = 2,
  SIGHTINGS_IF_FLAKY = 10,
  MOST_CONTROLS = 20
};
/* A trial may leave temporary files beside one whose name varies. */
enum { MOST_CANDIDATES = 8 };

struct expected_file {
  uint64_t key;
  const char *path;
  bool is_remade;
  enum { NAME_IS_FIXED, NAME_VARIES, IS_NOT_COMPARED } naming;
  struct agreement agreement;
};

/* What the clean runs of one program have given. */
struct expectation {
  uint64_t key;
  const struct traced_process *first;
  bool has_succeeded;
  bool has_finding;
  bool is_flaky; /* a trial has differed, and then not */
  struct agreement output;
  struct table files;
  struct usual_words words;
  int64_t least_written, most_written;
};

/* The outermost program of the user's that led to this process. */
static const struct traced_process *program_of(const struct sweep *sweep,
                                               const struct traced_process *process) {
  for (const struct traced_process *up = process; up; up = up->parent)
    if (starts_part(sweep, up))
      return up;
  return process;
}

static struct span span_of_capture(const struct capture *capture) {
  return capture->size ? (struct span){capture->bytes, capture->bytes + capture->size}
                       : span_of("");
}

static void gather_from_trial(struct outputs *outputs, const struct sweep *sweep,
                              const struct result *result) {
  const struct trial *trial = result->trial;
  gather_outputs(outputs, &trial->trace, program_of(sweep, result->failed->process),
                 span_of_capture(&trial->output));
  outputs->has_succeeded &= !outputs->is_unseen || outcome_is_ok(trial->outcome);
}

/* Expectations */

static void warn_of_uncompared(struct sweep *sweep, const struct expectation *expected,
                               const char *reason) {
  warn(sweep, arena_format(&sweep->arena, "an output of %s is not compared, since it %s",
                           basename(expected->first->program), reason));
}

static const struct written_file *file_with(const struct outputs *outputs, uint64_t key) {
  const struct written_file *file = keyed_find(&outputs->files, key);
  return file && file->flags & OUTPUT_IS_THERE ? file : NULL;
}

/* The files that a run has left under other names than the expected ones, in the order of their
   making. The caller frees `items`. */
struct strangers {
  const struct written_file **items;
  size_t count;
};

static struct strangers strangers_in(const struct outputs *outputs,
                                     const struct expectation *expected) {
  struct strangers found = {allocate(outputs->files.count + 1, sizeof(struct written_file *)), 0};
  for (size_t i = 0; i < outputs->files.count; i++) {
    const struct written_file *file = outputs->files.rows[i];
    const struct expected_file *usual = keyed_find(&expected->files, file->key);
    if (file->flags & OUTPUT_IS_THERE && (!usual || usual->naming == NAME_VARIES))
      found.items[found.count++] = file;
  }
  return found;
}

static void expect(struct sweep *sweep, struct expectation *expected,
                   const struct outputs *outputs) {
  expected->has_succeeded = outputs->has_succeeded;
  expected->output = agreement_with(outputs->streams[TO_STDOUT]);
  expected->least_written = expected->most_written = outputs->bytes_written;
  for (size_t i = 0; i < outputs->files.count; i++) {
    const struct written_file *file = outputs->files.rows[i];
    if (file->flags & OUTPUT_IS_THERE)
      *(struct expected_file *)keyed_row(&expected->files, file->key, sizeof(struct expected_file),
                                         &sweep->arena) =
          (struct expected_file){file->key, file->path, file->flags & OUTPUT_IS_REMADE,
                                 .agreement = agreement_with(file->sample)};
    else if (!(file->flags & OUTPUT_IS_GONE))
      warn_of_uncompared(sweep, expected, "could not be read as its program ended");
  }
  learn_words(&expected->words, outputs, expected->first->program, &sweep->arena);
}

static bool learn_bytes(struct sweep *sweep, const struct expectation *expected,
                        struct agreement *agreement, struct sample sample) {
  bool is_new = agreement_learn(agreement, sample);
  if (agreement->has_gap && !agreement->head && !agreement->tail)
    warn_of_uncompared(sweep, expected, "is different in each clean run");
  return is_new;
}

/* If a run has as many new names as it lacks, the files are taken to be the same ones in order. */
static bool learn_files(struct sweep *sweep, struct expectation *expected,
                        const struct outputs *outputs) {
  struct strangers strangers = strangers_in(outputs, expected);
  size_t lacking = 0;
  for (size_t i = 0; i < expected->files.count; i++) {
    const struct expected_file *usual = expected->files.rows[i];
    lacking += usual->naming == NAME_VARIES ||
               (usual->naming == NAME_IS_FIXED && !file_with(outputs, usual->key));
  }
  bool is_new = false;
  for (size_t i = 0, next = 0; i < expected->files.count; i++) {
    struct expected_file *usual = expected->files.rows[i];
    if (usual->naming == IS_NOT_COMPARED)
      continue;
    const struct written_file *file =
        usual->naming == NAME_IS_FIXED ? file_with(outputs, usual->key) : NULL;
    unsigned naming = file                         ? NAME_IS_FIXED
                      : lacking == strangers.count ? NAME_VARIES
                                                   : IS_NOT_COMPARED;
    is_new |= naming != usual->naming;
    usual->naming = naming;
    file = naming == NAME_VARIES ? strangers.items[next++] : file;
    if (file)
      is_new |= learn_bytes(sweep, expected, &usual->agreement, file->sample);
    else
      warn_of_uncompared(sweep, expected, "is not written by each clean run");
  }
  free(strangers.items);
  return is_new;
}

/* Returns whether this run was unlike those before. */
static bool learn(struct sweep *sweep, struct expectation *expected,
                  const struct outputs *outputs) {
  bool is_new = learn_bytes(sweep, expected, &expected->output, outputs->streams[TO_STDOUT]);
  is_new |= learn_files(sweep, expected, outputs);
  int64_t written = outputs->bytes_written;
  expected->least_written = written < expected->least_written ? written : expected->least_written;
  expected->most_written = written > expected->most_written ? written : expected->most_written;
  learn_words(&expected->words, outputs, expected->first->program, &sweep->arena);
  return is_new;
}

static void learn_from_process(struct sweep *sweep, struct expectation *expected,
                               const struct clean_run *run, const struct traced_process *process) {
  struct outputs outputs;
  gather_outputs(&outputs, &run->trace, process, run->output);
  if (process == expected->first)
    expect(sweep, expected, &outputs);
  else
    learn(sweep, expected, &outputs);
  arena_free(&outputs.arena);
}

static bool has_same_words(const struct traced_process *a, const struct traced_process *b) {
  return !b->lineage && span_length(a->words) == span_length(b->words) &&
         memcmp(a->words.begin, b->words.begin, span_length(a->words)) == 0;
}

/* A trial may take a twin that races for the planned one, so such twins must all agree. */
static struct expectation *expectation_for(struct sweep *sweep, const struct attempt *attempt) {
  const struct traced_process *first = program_of(sweep, attempt->process);
  struct expectation *expected =
      keyed_row(&sweep->expectations, (uintptr_t)first, sizeof *expected, &sweep->arena);
  if (expected->first)
    return expected;
  expected->first = first;
  learn_from_process(sweep, expected, attempt->run, first);
  const struct clean_run *runs[] = {attempt->run, sweep->again};
  for (size_t i = 0; i < 1 + (attempt->run != sweep->again); i++)
    for (size_t j = 0; j < runs[i]->trace.count; j++) {
      const struct traced_process *other = runs[i]->trace.processes[j];
      if (other != first && has_same_words(first, other) &&
          (other->birth == first->birth || attempt->process->order_of_twins == STARTS_UNTOLD))
        learn_from_process(sweep, expected, runs[i], other);
    }
  return expected;
}

/* Verdicts */

struct departure {
  const char *text;   /* NULL for none */
  bool is_in_message; /* about failures, such as "0 errors" */
  bool is_of_missing_file;
  bool is_unknown; /* a file could not be read, so there may be one */
};

static struct departure departure_in(struct agreement *agreement, struct sample sample,
                                     const char *name, bool may_race, struct arena *arena) {
  struct difference difference = first_difference(agreement, sample, may_race);
  if (!difference.text)
    return (struct departure){0};
  const char *text = ARENA_JOIN(arena, name, ": ", difference.text);
  free(difference.text);
  return (struct departure){text, .is_in_message = speaks_of_failure(difference.label)};
}

/* `first` is the stranger that would be this file, if the trial had left no others. */
static struct departure departure_among(struct expected_file *usual, struct strangers strangers,
                                        size_t first, bool may_race, struct arena *arena) {
  struct departure found = {
      .text = ARENA_JOIN(arena, "a file like ", describe_file(usual->path), " was not written"),
      .is_of_missing_file = true};
  for (size_t i = first; i < strangers.count && i < first + MOST_CANDIDATES; i++) {
    const struct written_file *file = strangers.items[i];
    struct departure here =
        departure_in(&usual->agreement, file->sample, describe_file(file->path), may_race, arena);
    if (!here.text)
      return here;
    found = i == first ? here : found;
  }
  return found;
}

static struct departure departure_of_file(struct expected_file *usual,
                                          const struct outputs *outputs, struct arena *arena) {
  const struct written_file *file = keyed_find(&outputs->files, usual->key);
  const char *name = describe_file(usual->path);
  if (file && file->flags & OUTPUT_IS_THERE)
    return departure_in(&usual->agreement, file->sample, name, outputs->may_race, arena);
  if (file ? file->flags & OUTPUT_IS_GONE : usual->is_remade)
    return (struct departure){
        .text = ARENA_JOIN(arena, name, file ? ": is missing" : ": was not written"),
        .is_of_missing_file = true};
  return (struct departure){.is_unknown = file};
}

/* Files come first, since stdout may only tell how long they are. A file that is merely left over
   is no departure, since to clean up is a matter of best effort. */
static struct departure find_departure(struct expectation *expected, const struct outputs *outputs,
                                       struct arena *arena) {
  struct departure on_stdout = departure_in(&expected->output, outputs->streams[TO_STDOUT],
                                            "stdout", outputs->may_race, arena);
  struct strangers strangers = strangers_in(outputs, expected);
  struct departure found = {0};
  for (size_t i = 0, next = 0; !found.text && i < expected->files.count; i++) {
    struct expected_file *usual = expected->files.rows[i];
    on_stdout.is_unknown |= found.is_unknown;
    if (usual->naming == NAME_IS_FIXED)
      found = departure_of_file(usual, outputs, arena);
    else if (usual->naming == NAME_VARIES)
      found = departure_among(usual, strangers, next++, outputs->may_race, arena);
  }
  free(strangers.items);
  on_stdout.is_unknown |= found.is_unknown;
  on_stdout.text = found.text ? found.text : on_stdout.text;
  on_stdout.is_of_missing_file = found.is_of_missing_file;
  on_stdout.is_in_message |= found.is_in_message;
  return on_stdout;
}

/* The fields of a NOTE_OUTPUT_FAILED. */
static enum call_job job_of(const struct note *failure) { return failure->line; }
static int64_t refused_bytes(const struct note *failure) { return failure->first_limit; }

static const struct note *failed_output_of(const struct result *result) {
  const struct trace *trace = &result->trial->trace;
  const struct note *latest = NULL;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++)
    if (note->kind == NOTE_OUTPUT_FAILED && note->process == result->failed->process)
      latest = note;
  return latest;
}

static const struct written_file *file_of(const struct note *failure,
                                          const struct outputs *outputs) {
  for (size_t i = 0; failure->number > 0 && i < outputs->files.count; i++) {
    const struct written_file *file = outputs->files.rows[i];
    if (file->inode == (uint64_t)failure->number && file->flags & OUTPUT_IS_THERE)
      return file;
  }
  return NULL;
}

/* A file that the run has made anew can have got its bytes only from that run, in whatever way. */
static bool is_seen_to_be_whole(struct expectation *expected, const struct written_file *file) {
  struct expected_file *usual = file ? keyed_find(&expected->files, file->key) : NULL;
  if (!usual || usual->agreement.varies || !(file->flags & OUTPUT_IS_REMADE))
    return false;
  char *difference = first_difference(&usual->agreement, file->sample, false).text;
  bool is_whole = !difference;
  free(difference);
  return is_whole;
}

/* What became of the data of a failed write, sync or close. */
struct loss {
  const char *text; /* NULL if it was written again, or was not needed */
  bool is_certain;  /* no chance variation could account for it */
};

static struct loss find_loss(struct expectation *expected, const struct outputs *outputs,
                             const struct note *failure, struct arena *arena) {
  const struct written_file *file = failure ? file_of(failure, outputs) : NULL;
  if (!failure || (!file && failure->number != FAILED_FOR_GOOD))
    return (struct loss){0};
  const char *name = describe_file(failure->text);
  if (!refused_bytes(failure) && (job_of(failure) == JOB_SYNC || job_of(failure) == JOB_CLOSE))
    return (struct loss){ARENA_JOIN(arena, name, ": its data may not have reached the disk"), true};
  int64_t spread = expected->most_written - expected->least_written;
  int64_t lacking = expected->least_written - outputs->bytes_written;
  if (lacking <= spread || is_seen_to_be_whole(expected, file))
    return (struct loss){0};
  return (struct loss){arena_format(arena, "%s: %" PRId64 " byte%s never written", name, lacking,
                                    lacking == 1 ? " was" : "s were"),
                       refused_bytes(failure) && lacking >= refused_bytes(failure)};
}

static bool has_told(const struct expectation *expected, const struct outputs *outputs,
                     const struct note *failure, struct departure departure) {
  return departure.is_in_message ||
         has_complaint(&expected->words, outputs, expected->first->program) ||
         (failure && strcmp(failure->text, "stdout") != 0 && failure->number != FAILED_SCRATCH &&
          has_new_line_on_stdout(&expected->words, outputs));
}

static struct fault fault_of_silence(const struct note *failure, struct loss loss,
                                     struct departure departure) {
  bool has_lost_bytes = failure && (refused_bytes(failure) || job_of(failure) == JOB_WRITE);
  struct fault fault = {.difference = departure.text ? departure.text : loss.text,
                        .output = loss.text || has_lost_bytes ? failure : NULL};
  strcpy(fault.failure.text, fault.output ? IGNORED_ERROR : WRONG_OUTPUT);
  return fault;
}

/* A certain loss has had no control, so its file may only seem missing, under a temporary name. */
static enum finality weigh(struct expectation *expected, struct attempt *attempt,
                           const struct outputs *outputs, const struct note *failure,
                           struct faults *faults, struct arena *arena) {
  struct departure departure = find_departure(expected, outputs, arena);
  struct loss loss = find_loss(expected, outputs, failure, arena);
  bool differs = departure.text || loss.text;
  expected->is_flaky |= !differs && attempt->sightings;
  if (!differs || has_told(expected, outputs, failure, departure))
    return !differs && departure.is_unknown ? CANNOT_TELL : IS_FINAL;
  int needed = expected->is_flaky      ? SIGHTINGS_IF_FLAKY
               : expected->has_finding ? SIGHTINGS_FOR_LATER
                                       : SIGHTINGS_FOR_FIRST;
  if (!loss.is_certain && ++attempt->sightings < needed)
    return NEEDS_CONTROL;
  departure.text = loss.is_certain && departure.is_of_missing_file ? NULL : departure.text;
  expected->has_finding |= !loss.is_certain;
  faults_push(faults, fault_of_silence(failure, loss, departure));
  return IS_FINAL;
}

enum finality judge_silence(struct sweep *sweep, const struct result *result, struct faults *faults,
                            struct arena *arena) {
  struct attempt *attempt = &sweep->plan[result->run];
  struct outputs outputs;
  gather_from_trial(&outputs, sweep, result);
  struct expectation *expected = outputs.has_succeeded ? expectation_for(sweep, attempt) : NULL;
  enum finality finality =
      expected && expected->has_succeeded
          ? weigh(expected, attempt, &outputs, failed_output_of(result), faults, arena)
          : IS_FINAL;
  arena_free(&outputs.arena);
  attempt->sightings = finality == NEEDS_CONTROL ? attempt->sightings : 0;
  return finality;
}

/* Controls */

static bool updates_in_place(const struct sweep *sweep, const struct trace *trace,
                             const struct outputs *outputs) {
  struct arena scratch = {0};
  struct table files = footprint_of(trace, &scratch);
  bool updates = false;
  for (size_t i = 0; i < outputs->files.count; i++) {
    const struct used_file *file =
        footprint_find(&files, ((struct written_file *)outputs->files.rows[i])->path);
    updates |=
        file && depends_on(file) && file->size != NO_FILE && !is_always_restored(sweep, file);
  }
  arena_free(&scratch);
  return updates;
}

const char *take_control(struct sweep *sweep, const struct result *result) {
  if (!result->failed || trial_losses(result->trial))
    return "a run's output differed, and no clean run could be made to compare it with; the "
           "command varies, or an earlier run left files behind, which --reset=COMMAND can remove";
  struct attempt *attempt = &sweep->plan[result->run];
  if (attempt->controls >= MOST_CONTROLS)
    return "a run's output differed, and the clean runs go on differing in new ways; make the "
           "output steady";
  struct expectation *expected = expectation_for(sweep, attempt);
  struct outputs outputs;
  gather_from_trial(&outputs, sweep, result);
  bool is_spoilt = !outputs.has_succeeded ||
                   (!sweep->reset && find_departure(expected, &outputs, &outputs.arena).text &&
                    updates_in_place(sweep, &result->trial->trace, &outputs));
  if (!is_spoilt && learn(sweep, expected, &outputs))
    attempt->sightings = 0;
  arena_free(&outputs.arena);
  return is_spoilt ? "a run's output differed, and so did that of a clean run after it, which may "
                     "have found its files changed; put them back with --reset=COMMAND"
                   : NULL;
}

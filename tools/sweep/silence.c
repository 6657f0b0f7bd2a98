/* Judges a trial whose program exits 0 and says nothing of the failure: has it given what the clean
   runs give?

   Two clean runs may agree by chance, as on the time of day. So a difference counts only if it
   comes again after a *control*, which is the same trial with nothing failed. */
#include "outputs.h"
#include "sweep.h"

#include "base/keyed.h"

#include <inttypes.h>
#include <stdlib.h>

/* A difference that moves, as it may with threads, counts after this many controls. */
enum { MOST_CONTROLS = 3 };

struct expected_file {
  uint64_t key;
  const char *path;
  bool is_remade;
  bool is_unsteady; /* some clean run has not left it */
  struct agreement agreement;
};

/* What the clean runs of one program have given. */
struct expectation {
  uint64_t key;
  const struct traced_process *first;
  bool has_succeeded;
  bool has_had_control;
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
  }
  learn_words(&expected->words, outputs, expected->first->program, &sweep->arena);
}

/* Returns whether this run was unlike those before. */
static bool learn(struct sweep *sweep, struct expectation *expected,
                  const struct outputs *outputs) {
  bool is_new = agreement_learn(&expected->output, outputs->streams[TO_STDOUT]);
  for (size_t i = 0; i < expected->files.count; i++) {
    struct expected_file *usual = expected->files.rows[i];
    const struct written_file *file = keyed_find(&outputs->files, usual->key);
    bool is_there = file && file->flags & OUTPUT_IS_THERE;
    if (!usual->is_unsteady)
      is_new |= !is_there || agreement_learn(&usual->agreement, file->sample);
    usual->is_unsteady |= !is_there;
  }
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
  const char *text; /* NULL for none */
  const char *output;
  uint64_t place; /* equal if two trials depart at the same point */
  bool is_in_tally_of_errors;
};

static struct departure departure_in(struct agreement *agreement, struct sample sample,
                                     const char *name, bool may_race, struct arena *arena) {
  struct difference difference = first_difference(agreement, sample, may_race);
  if (!difference.text)
    return (struct departure){0};
  const char *text = ARENA_JOIN(arena, name, ": ", difference.text);
  free(difference.text);
  return (struct departure){text, name, hash_string((uint64_t)difference.offset, name) | 1,
                            sample.size == agreement->model.size &&
                                speaks_of_failure(difference.line)};
}

/* A file that is only left over is none, since to clean up is a matter of best effort. */
static struct departure find_departure(struct expectation *expected, const struct outputs *outputs,
                                       struct arena *arena) {
  struct departure found = departure_in(&expected->output, outputs->streams[TO_STDOUT], "stdout",
                                        outputs->may_race, arena);
  for (size_t i = 0; !found.text && i < expected->files.count; i++) {
    struct expected_file *usual = expected->files.rows[i];
    const struct written_file *file = keyed_find(&outputs->files, usual->key);
    const char *name = describe_file(usual->path);
    if (usual->is_unsteady)
      continue;
    if (file && file->flags & OUTPUT_IS_THERE)
      found = departure_in(&usual->agreement, file->sample, name, outputs->may_race, arena);
    else if (file ? file->flags & OUTPUT_IS_GONE : usual->is_remade)
      found =
          (struct departure){ARENA_JOIN(arena, name, file ? ": is missing" : ": was not written"),
                             name, hash_string(0, name) | 1, false};
  }
  return found;
}

static const struct note *failed_output_of(const struct result *result) {
  const struct trace *trace = &result->trial->trace;
  const struct note *latest = NULL;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++)
    if (note->kind == NOTE_OUTPUT_FAILED && note->process == result->failed->process)
      latest = note;
  return latest;
}

static bool lasts(const struct note *failure, const struct outputs *outputs) {
  bool is_there = failure->number == FAILED_FOR_GOOD;
  for (size_t i = 0; failure->number > 0 && i < outputs->files.count; i++) {
    const struct written_file *file = outputs->files.rows[i];
    is_there |= file->inode == (uint64_t)failure->number && file->flags & OUTPUT_IS_THERE;
  }
  return is_there;
}

/* What became of the data of a failed write, sync or close. */
struct loss {
  const char *text; /* NULL if it was written again, or was not needed */
  bool is_certain;  /* no chance variation could account for it */
};

static struct loss find_loss(const struct expectation *expected, const struct outputs *outputs,
                             const struct note *failure, struct arena *arena) {
  if (!failure || !lasts(failure, outputs))
    return (struct loss){0};
  const char *name = describe_file(failure->text);
  if (!failure->first_limit && (failure->line == JOB_SYNC || failure->line == JOB_CLOSE))
    return (struct loss){ARENA_JOIN(arena, name, ": its data may not have reached the disk"), true};
  int64_t spread = expected->most_written - expected->least_written;
  int64_t lacking = expected->least_written - outputs->bytes_written;
  if (lacking <= spread)
    return (struct loss){0};
  return (struct loss){arena_format(arena, "%s: %" PRId64 " byte%s never written", name, lacking,
                                    lacking == 1 ? " was" : "s were"),
                       failure->first_limit && lacking >= failure->first_limit};
}

static bool has_told(const struct expectation *expected, const struct outputs *outputs,
                     const struct note *failure, struct departure departure) {
  return departure.is_in_tally_of_errors ||
         has_complaint(&expected->words, outputs, expected->first->program) ||
         (failure && strcmp(failure->text, "stdout") != 0 && failure->number != FAILED_SCRATCH &&
          has_new_line_on_stdout(&expected->words, outputs));
}

static struct fault fault_of_silence(const struct note *failure, struct loss loss,
                                     struct departure departure) {
  bool has_lost_bytes = failure && (failure->first_limit || failure->line == JOB_WRITE);
  struct fault fault = {.difference = departure.text ? departure.text : loss.text,
                        .output = loss.text || has_lost_bytes ? failure : NULL};
  strcpy(fault.failure.text, fault.output ? IGNORED_ERROR : WRONG_OUTPUT);
  return fault;
}

bool judge_silence(struct sweep *sweep, const struct result *result, struct faults *faults,
                   struct arena *arena) {
  struct attempt *attempt = &sweep->plan[result->run];
  struct outputs outputs;
  gather_from_trial(&outputs, sweep, result);
  struct expectation *expected = outputs.has_succeeded ? expectation_for(sweep, attempt) : NULL;
  bool is_settled = true;
  if (expected && expected->has_succeeded) {
    const struct note *failure = failed_output_of(result);
    struct departure departure = find_departure(expected, &outputs, arena);
    struct loss loss = find_loss(expected, &outputs, failure, arena);
    uint64_t place = departure.text ? departure.place : loss.text != NULL;
    /* What looks like a complaint may be a line that is different in every run. */
    bool is_told = place && has_told(expected, &outputs, failure, departure);
    is_settled = is_told ? expected->has_had_control || attempt->controls
                         : !place || loss.is_certain || place == attempt->departure ||
                               attempt->controls == MOST_CONTROLS;
    attempt->departure = place;
    if (is_settled && place && !is_told)
      faults_push(faults, fault_of_silence(failure, loss, departure));
  }
  arena_free(&outputs.arena);
  return is_settled;
}

/* Controls */

static bool updates_in_place(const struct trace *trace, const struct outputs *outputs) {
  struct arena scratch = {0};
  struct table files = footprint_of(trace, &scratch);
  bool updates = false;
  for (size_t i = 0; i < outputs->files.count; i++) {
    const struct used_file *file =
        footprint_find(&files, ((struct written_file *)outputs->files.rows[i])->path);
    updates |= file && depends_on(file) && file->size != NO_FILE;
  }
  arena_free(&scratch);
  return updates;
}

const char *take_control(struct sweep *sweep, const struct result *result) {
  if (!result->failed || trial_losses(result->trial))
    return "a run's output differed, and no clean run could be made to compare it with; the "
           "command varies, or an earlier run left files behind, which --reset=COMMAND can remove";
  struct expectation *expected = expectation_for(sweep, &sweep->plan[result->run]);
  struct outputs outputs;
  gather_from_trial(&outputs, sweep, result);
  bool is_spoilt = !outputs.has_succeeded ||
                   (!sweep->reset && find_departure(expected, &outputs, &outputs.arena).text &&
                    updates_in_place(&result->trial->trace, &outputs));
  if (!is_spoilt)
    learn(sweep, expected, &outputs);
  expected->has_had_control |= !is_spoilt;
  arena_free(&outputs.arena);
  return is_spoilt ? "a run's output differed, and so did that of a clean run after it, which may "
                     "have found its files changed; put them back with --reset=COMMAND"
                   : NULL;
}

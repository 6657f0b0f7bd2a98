/* Judges a trial whose program exits 0 and says nothing of the failure: has it given what the clean
   runs give?

   Two clean runs may agree by chance, as on the time of day. So a difference counts only if it
   comes again after a *control*, which is the same trial with nothing failed. A program may also
   vary only now and then, so its first finding takes more of those. */
#include "outputs.h"
#include "sweep.h"

#include <inttypes.h>

/* How many trials in a row must differ, with a control that shows nothing new between each two. */
enum {
  SIGHTINGS_FOR_FIRST = 4,
  SIGHTINGS_FOR_LATER = 2,
  SIGHTINGS_IF_FLAKY = 10,
  MOST_CONTROLS = 20
};

static void gather_from_trial(struct outputs *outputs, const struct sweep *sweep,
                              const struct result *result) {
  const struct trial *trial = result->trial;
  gather_outputs(outputs, &trial->trace, program_of(sweep, result->failed->process),
                 capture_text(&trial->output));
  outputs->has_succeeded &= !outputs->is_unseen || outcome_is_ok(trial->outcome);
}

/* Verdicts */

/* The fields of a NOTE_OUTPUT_FAILED. */
static enum call_job job_of(const struct note *failure) { return failure->line; }
static int64_t refused_bytes(const struct note *failure) { return failure->extra; }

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

/* What became of the data of a failed write, sync or close. */
struct loss {
  const char *text; /* NULL if it was written again, or was not needed */
  bool is_certain;  /* no chance variation could account for it */
};

static struct loss find_loss(struct expectation *expected, const struct outputs *outputs,
                             const struct note *failure, struct arena *arena) {
  const struct written_file *file = failure ? file_of(failure, outputs) : NULL;
  if (!failure ||
      (file ? has_new_journal(expected, outputs, file) : failure->number != FAILED_FOR_GOOD))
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
                       !spread && refused_bytes(failure) && lacking >= refused_bytes(failure)};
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
  const char *difference = departure.text ? departure.text : loss.text;
  return loss.text || has_lost_bytes ? (struct fault){{IGNORED_ERROR}, NULL, difference, failure}
                                     : (struct fault){{WRONG_OUTPUT}, .difference = difference};
}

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
  /* With no control, a file that has a temporary name would seem to be missing. */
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
  if (!is_spoilt && learn_outputs(sweep, expected, &outputs))
    attempt->sightings = 0;
  arena_free(&outputs.arena);
  return is_spoilt ? "a run's output differed, and so did that of a clean run after it, which may "
                     "have found its files changed; put them back with --reset=COMMAND"
                   : NULL;
}

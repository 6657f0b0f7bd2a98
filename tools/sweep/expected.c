/* What the clean runs of each program give, and where a trial departs from that. */
#include "outputs.h"
#include "sweep.h"

#include "base/keyed.h"

#include <stdlib.h>

/* A trial may leave temporary files beside one whose name varies. */
enum { MOST_CANDIDATES = 8 };

struct expected_file {
  uint64_t key;
  const char *path;
  bool is_meant;
  enum { NAME_IS_FIXED, NAME_VARIES, IS_NOT_COMPARED } naming;
  struct agreement agreement;
};

const struct traced_process *program_of(const struct sweep *sweep,
                                        const struct traced_process *process) {
  for (const struct traced_process *up = process; up; up = up->parent)
    if (starts_part(sweep, up))
      return up;
  return process;
}

/* Learning */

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
          (struct expected_file){file->key, file->path, file->flags & OUTPUT_IS_MEANT,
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

bool learn_outputs(struct sweep *sweep, struct expectation *expected,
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
    learn_outputs(sweep, expected, &outputs);
  arena_free(&outputs.arena);
}

/* A trial may take a twin that races for the planned one, so such twins must all agree. */
struct expectation *expectation_for(struct sweep *sweep, const struct attempt *attempt) {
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
      if (other != first && !other->lineage && spans_are_equal(first->words, other->words) &&
          (other->birth == first->birth || attempt->process->order_of_twins == STARTS_UNTOLD))
        learn_from_process(sweep, expected, runs[i], other);
    }
  return expected;
}

/* Departures */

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

bool has_new_journal(const struct expectation *expected, const struct outputs *outputs,
                     const struct written_file *file) {
  for (size_t i = 0; !(file->flags & OUTPUT_IS_MEANT) && i < outputs->files.count; i++) {
    const struct written_file *other = outputs->files.rows[i];
    if (other->flags & OUTPUT_IS_THERE && other->sample.size && other != file &&
        has_prefix(other->path, file->path) && !keyed_find(&expected->files, other->key))
      return true;
  }
  return false;
}

static struct departure departure_of_file(const struct expectation *expected,
                                          struct expected_file *usual,
                                          const struct outputs *outputs, struct arena *arena) {
  const struct written_file *file = keyed_find(&outputs->files, usual->key);
  const char *name = describe_file(usual->path);
  if (file && file->flags & OUTPUT_IS_THERE) {
    struct departure found =
        departure_in(&usual->agreement, file->sample, name, outputs->may_race, arena);
    return found.text && has_new_journal(expected, outputs, file) ? (struct departure){0} : found;
  }
  if (file ? file->flags & OUTPUT_IS_GONE : usual->is_meant)
    return (struct departure){
        .text = ARENA_JOIN(arena, name, file ? ": is missing" : ": was not written"),
        .is_of_missing_file = true};
  return (struct departure){.is_unknown = file};
}

/* Files come first, since stdout may only tell how long they are. A file that is merely left over
   is no departure, since to clean up is a matter of best effort. */
struct departure find_departure(struct expectation *expected, const struct outputs *outputs,
                                struct arena *arena) {
  struct departure on_stdout = departure_in(&expected->output, outputs->streams[TO_STDOUT],
                                            "stdout", outputs->may_race, arena);
  struct strangers strangers = strangers_in(outputs, expected);
  struct departure found = {0};
  bool is_unknown = false;
  for (size_t i = 0, next = 0; !found.text && i < expected->files.count; i++) {
    struct expected_file *usual = expected->files.rows[i];
    if (usual->naming == NAME_IS_FIXED)
      found = departure_of_file(expected, usual, outputs, arena);
    else if (usual->naming == NAME_VARIES)
      found = departure_among(usual, strangers, next++, outputs->may_race, arena);
    is_unknown |= found.is_unknown;
  }
  free(strangers.items);
  return (struct departure){.text = found.text ? found.text : on_stdout.text,
                            .is_in_message = found.is_in_message || on_stdout.is_in_message,
                            .is_of_missing_file = found.is_of_missing_file,
                            .is_unknown = is_unknown};
}

/* A file that the run has made anew can have got its bytes only from that run, in whatever way. */
bool is_seen_to_be_whole(struct expectation *expected, const struct written_file *file) {
  struct expected_file *usual = file ? keyed_find(&expected->files, file->key) : NULL;
  if (!usual || usual->agreement.varies || !(file->flags & OUTPUT_IS_REMADE))
    return false;
  char *difference = first_difference(&usual->agreement, file->sample, false).text;
  bool is_same = !difference;
  free(difference);
  return is_same;
}

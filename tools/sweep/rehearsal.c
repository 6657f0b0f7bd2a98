/* A script may act on a test's status or on its output, as in `./a || ./b` and `./b $(./a)`. No
   record of files shows that. So the command is run with each part that might run alone exiting at
   once, with status 1 and no output. That costs little, since those tests do nothing.

   If the command then stops early, it is run again. The parts that it reached now exit with their
   usual status, but still with no output. One that stops it even so is at last left to run. */
#include "sweep.h"

#include "base/keyed.h"

#include <stdlib.h>

enum { MOST_REHEARSALS = 6 };

struct rehearsal {
  struct sweep *sweep;
  struct table words_again; /* the words and variables of the parts of the second clean run */
  struct table words;       /* those of the first that are among them */
  struct table varying_variables;
  struct table starts;
  struct arena arena;
};

/* The parts that are started in one way. */
struct start {
  uint64_t key;
  int64_t unseen;    /* how many more the clean run had than the rehearsal */
  int64_t rehearsed; /* how many the rehearsal had */
  bool has_effect;
};

static uint64_t hash_of_name(const char *variable) {
  return hash_bytes(0, variable, strcspn(variable, "="));
}

static struct words variables_of(const struct traced_process *process) {
  return process->origin ? process->origin->variables : (struct words){0};
}

/* Temporary names and seeds differ between two clean runs too, so they are no sign of anything. */
static void learn_what_varies(struct rehearsal *rehearsal) {
  const struct trace *again = &rehearsal->sweep->again->trace;
  struct arena *arena = &rehearsal->arena;
  const char *word;
  for (size_t i = 0; i < again->count; i++) {
    const struct traced_process *process = again->processes[i];
    for (struct span words = process->words; span_take_strings(&words, &word, 1);)
      keyed_add(&rehearsal->words_again, hash_string(0, word), arena);
    for (size_t j = 0; j < variables_of(process).count; j++)
      keyed_add(&rehearsal->words_again, hash_string(0, variables_of(process).items[j]), arena);
  }
  for (size_t i = 0; i < rehearsal->sweep->parts.count; i++) {
    const struct traced_process *first = rehearsal->sweep->parts.items[i]->first;
    for (struct span words = first->words; span_take_strings(&words, &word, 1);)
      if (keyed_find(&rehearsal->words_again, hash_string(0, word)))
        keyed_add(&rehearsal->words, hash_string(0, word), arena);
    for (size_t j = 0; j < variables_of(first).count; j++)
      if (!keyed_find(&rehearsal->words_again, hash_string(0, variables_of(first).items[j])))
        keyed_add(&rehearsal->varying_variables, hash_of_name(variables_of(first).items[j]), arena);
  }
}

static struct start *start_of(struct rehearsal *rehearsal, const struct traced_process *process) {
  uint64_t hash = 0;
  const char *word;
  for (struct span words = process->words; span_take_strings(&words, &word, 1);)
    hash = hash_string(hash + 1, keyed_find(&rehearsal->words, hash_string(0, word)) ? word : "\1");
  struct words variables = variables_of(process);
  for (size_t i = 0; i < variables.count; i++)
    if (!keyed_find(&rehearsal->varying_variables, hash_of_name(variables.items[i])))
      hash += hash_string(0, variables.items[i]);
  return keyed_row(&rehearsal->starts, hash, sizeof(struct start), &rehearsal->arena);
}

static enum role role_of(const struct part *part) {
  return !part || part->why_not_alone ? RUNS_AS_USUAL : part->role;
}

/* `again` has the words that are the same in every run. */
static struct spared_program spare(const struct traced_process *process, enum role role,
                                   const struct table *again) {
  uint64_t mask = 0;
  const char *word;
  size_t position = 0;
  for (struct span words = process->words; span_take_strings(&words, &word, 1); position++)
    mask |= keyed_find(again, hash_string(0, word)) ? 0 : word_bit(position);
  return (struct spared_program){mask, hash_of_words(process->words, mask),
                                 role == IS_SILENT ? exit_status_of(process) : -1};
}

static struct clean_run *run_rehearsal(const struct rehearsal *rehearsal) {
  struct sweep *sweep = rehearsal->sweep;
  const struct trace *clean = &sweep->clean->trace;
  struct spared_program *spared = allocate(clean->count, sizeof *spared);
  size_t count = 0;
  for (size_t i = 0; i < clean->count; i++) {
    enum role role = role_of(sweep->parts.members[i].part);
    if (clean->processes[i]->flags & PROCESS_UNDER_TEST && role != FAILS)
      spared[count++] = spare(clean->processes[i], role, &rehearsal->words_again);
  }
  struct arena scratch = {0};
  struct trial_settings settings = settings_for(sweep, NULL, &scratch);
  settings.survey.is_rehearsal = true;
  settings.spared = (struct span){(char *)spared, (char *)(spared + count)};
  settings.has_spare_variable = sweep->clean->has_spare_variable;
  settings.timeout = patience_for_command(sweep);
  struct clean_run *run = run_survey(sweep, &settings);
  arena_free(&scratch);
  free(spared);
  return run;
}

/* For each process of the rehearsal. */
struct script {
  bool has_started_part;
  size_t latest_news; /* the index of the last part that it started in a new way, after another */
};

/* A new start is put down to the earlier parts of the nearest script that had any. */
static void find_effects(struct rehearsal *rehearsal, const struct trace *trace, bool blames_all) {
  struct script *scripts = allocate(trace->count, sizeof *scripts);
  for (size_t i = 0; i < trace->count; i++) {
    if (!starts_part(trace->processes[i]))
      continue;
    struct start *start = start_of(rehearsal, trace->processes[i]);
    start->rehearsed++;
    bool is_new = start->unseen-- <= 0;
    for (const struct traced_process *up = trace->processes[i]; (up = up->parent);) {
      struct script *script = &scripts[up->index];
      script->latest_news = is_new && script->has_started_part ? i : script->latest_news;
      is_new &= !script->has_started_part;
      script->has_started_part = true;
    }
  }
  for (size_t i = 0; i < trace->count; i++) {
    bool has_effect = blames_all;
    for (const struct traced_process *up = trace->processes[i]; (up = up->parent);)
      has_effect |= scripts[up->index].latest_news > i;
    if (has_effect && starts_part(trace->processes[i]))
      start_of(rehearsal, trace->processes[i])->has_effect = true;
  }
  free(scripts);
}

/* Returns whether another would get further. */
static bool rehearse_once(struct rehearsal *rehearsal) {
  struct sweep *sweep = rehearsal->sweep;
  const struct parts *parts = &sweep->parts;
  rehearsal->starts = (struct table){0};
  for (size_t i = 0; i < parts->count; i++)
    start_of(rehearsal, parts->items[i]->first)->unseen++;
  struct clean_run *run = run_rehearsal(rehearsal);
  struct faults faults = find_faults(&run->trace, run->outcome, &sweep->clean_faults, NULL);
  find_effects(rehearsal, &run->trace, faults.count || run->trace.losses);
  bool has_advanced = false;
  bool is_unfinished = false;
  struct part *silent_before = NULL;
  for (size_t i = 0; i < parts->count; i++) {
    struct part *part = parts->items[i];
    struct start *start = start_of(rehearsal, part->first);
    bool was_started = start->rehearsed-- > 0;
    enum role role = role_of(part);
    if (start->has_effect && role != RUNS_AS_USUAL)
      keep_in_command(part, "when it fails, the command goes on in another way");
    part->is_rehearsed |= was_started;
    part->role = was_started && role == FAILS ? IS_SILENT : role;
    if (silent_before && !part->is_rehearsed)
      silent_before->role = RUNS_AS_USUAL;
    has_advanced |= role != role_of(part) || (silent_before && !part->is_rehearsed);
    is_unfinished |= !part->is_rehearsed;
    silent_before = was_started && role == IS_SILENT       ? part
                    : role == RUNS_AS_USUAL && was_started ? silent_before
                                                           : NULL;
  }
  free(faults.items);
  free_clean_run(run);
  return has_advanced && is_unfinished;
}

void rehearse_failures(struct sweep *sweep) {
  struct rehearsal rehearsal = {.sweep = sweep};
  learn_what_varies(&rehearsal);
  for (int i = 0; i < MOST_REHEARSALS && rehearse_once(&rehearsal); i++)
    continue;
  sweep->parts.has_rehearsed = true;
  arena_free(&rehearsal.arena);
}

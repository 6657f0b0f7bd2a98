/* A script may act on a test's status or on its output, as in `./a || ./b` and `./b $(./a)`. No
   record of files shows that. So each new way in which a part has ended, in its trials alone, is
   afterwards shown to the whole command.

   A *rehearsal* does that for many parts in one run: each exits at once, as it really has,
   with no output. The other endings get a *recheck*, which is one of their trials with the whole
   command. Nothing is made up, since `rm -r "out/$(./name)"` must never see what ./name cannot do.
 */
#include "sweep.h"

#include "base/keyed.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_REHEARSALS = 4, MOST_OUTPUTS = 8, LEAST_RECHECKS_OF_A_KIND = 2 };
/* A quick command gets more rechecks of a kind, for this many seconds. */
static const double time_for_a_kind = 1;

/* Noting */

/* The script that may act on a part's end, or NULL. `is_direct` says if no build tool is between.
 */
static const struct traced_process *script_of(const struct part *part, bool *is_direct) {
  *is_direct = true;
  const struct traced_process *process = part->first;
  for (; process->parent; process = process->parent)
    if (is_build_tool(process->parent) && part->listening != OUTPUT_IS_READ_BY_MAKE)
      *is_direct = false;
    else if (process->parent->pid != process->pid)
      break;
  return process->parent;
}

uint64_t hash_of_output(const struct part *part, const struct trial *trial) {
  const struct capture *output = &trial->output;
  if (!output->size || part->listening == OUTPUT_IS_IGNORED)
    return 0;
  return part->listening == OUTPUT_IS_KEPT ? 1 : hash_bytes(0, output->bytes, output->size);
}

static bool has_read_results(const struct part *part) {
  bool has = false;
  for (size_t i = 0; i < part->files.count; i++) {
    const struct used_file *file = part->files.rows[i];
    has |= file->is_read_by_others && (file->uses & (USE_WRITES | USE_INHERITS)) == USE_WRITES;
  }
  return has;
}

bool has_failed_alone(const struct part *part, const struct trial *trial) {
  return shell_status(trial->outcome) != shell_status(part->outcome);
}

/* As struct ending has it. */
static uint64_t unusual_output(const struct part *part, const struct trial *trial) {
  uint64_t output = hash_of_output(part, trial);
  if (has_failed_alone(part, trial))
    return (part->listening == OUTPUT_IS_KEPT ? 0 : output) + has_read_results(part);
  return output + hash_of_results(part) - part->output;
}

void note_ending(struct sweep *sweep, const struct trial *trial, size_t run) {
  struct attempt *attempt = &sweep->plan[run];
  struct part *part = member_of(sweep, attempt)->part;
  bool is_direct;
  if (!script_of(part, &is_direct))
    return;
  struct ending ending = {shell_status(trial->outcome), has_failed_alone(part, trial),
                          is_direct ? unusual_output(part, trial) : 0, .run = run};
  attempt->ends_unusually = ending.fails || ending.output;
  bool is_new = attempt->ends_unusually && (!ending.output || part->ending_count < MOST_OUTPUTS);
  for (const struct ending *each = part->endings; each < part->endings + part->ending_count; each++)
    is_new &= each->status != ending.status || each->output != ending.output;
  if (!is_new)
    return;
  sweep->parts.ending_count++;
  part->endings = make_room(part->endings, part->ending_count, sizeof ending);
  part->endings[part->ending_count++] = ending;
}

/* Rehearsals */

/* A script seldom tells a crash from another failure, so the two share a rehearsal. */
static bool is_alike(const struct ending *a, const struct ending *b) {
  return b->fails && !b->output && (a->status == b->status || b->status > SIGNALLED);
}

static const struct ending *next_to_rehearse(const struct part *part) {
  const struct ending *next = NULL;
  for (const struct ending *each = part->endings; each < part->endings + part->ending_count; each++)
    if (each->fails && !each->output && each->rehearsal == UNREHEARSED &&
        (!next || next->status > SIGNALLED))
      next = each;
  return part->why_not_alone ? NULL : next;
}

/* Returns NULL if there is nothing to rehearse. */
static struct clean_run *run_rehearsal(struct sweep *sweep) {
  struct listed_words *failing = allocate(sweep->parts.count, sizeof *failing);
  size_t count = 0;
  bool has_leader = false;
  for (size_t i = 0; i < sweep->parts.count; i++) {
    struct part *part = sweep->parts.items[i];
    /* What an earlier failure does to its input shows only if it runs. */
    const struct ending *ending =
        part->follows_command && has_leader ? NULL : next_to_rehearse(part);
    has_leader |= ending && !part->follows_command;
    part->is_upset = ending;
    uint64_t mask = ending ? varying_words(sweep, part->first) : 0;
    if (ending)
      failing[count++] =
          (struct listed_words){mask, hash_of_words(part->first->words, mask), ending->status};
  }
  /* Parts with the same words fail together. */
  for (size_t i = 0; i < sweep->parts.count; i++)
    for (size_t j = 0; j < count && !sweep->parts.items[i]->is_upset; j++)
      sweep->parts.items[i]->is_upset =
          hash_of_words(sweep->parts.items[i]->first->words, failing[j].mask) == failing[j].hash;
  struct arena scratch = {0};
  struct trial_settings settings = settings_for(sweep, NULL, &scratch);
  settings.survey.is_rehearsal = true;
  settings.survey.limit = 0;
  settings.list = (struct span){(char *)failing, (char *)(failing + count)};
  settings.has_spare_variable = sweep->clean->has_spare_variable;
  settings.timeout = timeout_for(sweep, sweep->clean->seconds);
  struct clean_run *run = count ? run_survey(sweep, &settings) : NULL;
  arena_free(&scratch);
  free(failing);
  return run;
}

/* If the command stopped early, only the last part that failed was seen to the end of its effects.
 */
static bool take_rehearsal(struct sweep *sweep) {
  bool has_advanced = false;
  bool is_cut_short = false;
  bool has_later_failure = false;
  for (size_t i = sweep->parts.count; i--;) {
    struct part *part = sweep->parts.items[i];
    const struct ending *shown =
        part->latest_start && part->is_upset ? next_to_rehearse(part) : NULL;
    for (size_t j = 0; shown && j < part->ending_count; j++)
      if (is_alike(shown, &part->endings[j]))
        part->endings[j].rehearsal =
            is_cut_short && has_later_failure ? PARTLY_REHEARSED : REHEARSED;
    is_cut_short |= !part->latest_start;
    has_later_failure |= part->latest_start && part->is_upset;
    has_advanced |= part->latest_start && part->is_upset;
  }
  return has_advanced;
}

void rehearse_endings(struct sweep *sweep, double deadline) {
  for (int i = 0; i < MOST_REHEARSALS; i++) {
    struct clean_run *run = seconds_now() < deadline ? run_rehearsal(sweep) : NULL;
    if (!run)
      break;
    struct faults faults = find_faults(&run->trace, run->outcome, &sweep->clean_faults, NULL);
    find_effects(sweep, &run->trace, faults.count || run->trace.losses);
    bool has_advanced = take_rehearsal(sweep);
    free(faults.items);
    free_clean_run(run);
    if (!has_advanced)
      break;
  }
}

/* Rechecks */

static void add_recheck(struct sweep *sweep, size_t run) {
  struct attempt recheck = sweep->plan[run];
  sweep->plan[run].ends_unusually = false;
  recheck.is_recheck = true;
  recheck.is_alone = recheck.is_done = recheck.ends_unusually = false;
  recheck.tries = 0;
  extend_plan(sweep, recheck);
}

/* A driver that runs one program on a thousand inputs treats them all alike. */
static bool needs_recheck(const struct sweep *sweep, struct table *kinds, const struct part *part,
                          const struct ending *ending, struct arena *arena) {
  bool is_direct;
  const struct traced_process *script = script_of(part, &is_direct);
  if (part->why_not_alone || ending->rehearsal == REHEARSED)
    return false;
  if (!ending->output && ending->rehearsal == UNREHEARSED && is_direct)
    return true;
  uint64_t key = hash_string(ending->fails, is_direct ? part->first->program : "");
  key = hash_string(key, script->command.count > 1 ? script->command.items[1] : "");
  struct {
    uint64_t key;
    int count;
  } *kind = keyed_row(kinds, key, sizeof *kind, arena);
  return kind->count++ < fmax(LEAST_RECHECKS_OF_A_KIND, time_for_a_kind / sweep->clean->seconds);
}

void plan_rechecks_of_endings(struct sweep *sweep) {
  struct table kinds = {0};
  struct arena scratch = {0};
  for (size_t i = 0; i < sweep->parts.count; i++) {
    const struct part *part = sweep->parts.items[i];
    for (size_t j = 0; j < part->ending_count; j++)
      if (needs_recheck(sweep, &kinds, part, &part->endings[j], &scratch))
        add_recheck(sweep, part->endings[j].run);
  }
  arena_free(&scratch);
}

void take_recheck(struct sweep *sweep, const struct trial *trial, const struct attempt *attempt) {
  for (size_t i = 0; i < sweep->parts.count; i++)
    sweep->parts.items[i]->is_upset = sweep->parts.items[i] == member_of(sweep, attempt)->part;
  if (!member_of(sweep, attempt)->part->why_not_alone)
    find_effects(sweep, &trial->trace, trial->trace.losses);
}

void plan_rechecks_of_effects(struct sweep *sweep) {
  for (size_t run = 0; run < sweep->planned; run++) {
    const struct attempt *attempt = &sweep->plan[run];
    const struct part_member *member = attempt->is_alone ? member_of(sweep, attempt) : NULL;
    if (!member || !member->part->why_not_alone)
      continue;
    sweep->results.processes[member->row].why_not_alone = member->part->why_not_alone;
    sweep->results.runs_alone -= attempt->is_done;
    if (attempt->ends_unusually)
      add_recheck(sweep, run);
  }
}

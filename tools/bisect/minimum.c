/* After the boundary: the fewest other hits that the failure needs, unless skipping renumbers them.
 */
#include "bisection.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MEMBERS_WATCHED = 256 };

static struct call run_watching_one(struct bisection *bisection, const struct hit_set *on,
                                    int64_t decision, enum verdict *verdict) {
  *verdict =
      run_watching(bisection, on, &(struct hit_set){&(struct hit_range){decision, decision}, 1});
  return latest_call(bisection, decision);
}

/* How far the culprit's sequence got in the latest run. */
static int64_t hits_reached(const struct bisection *bisection, const struct sequence *sequence) {
  const struct trace *trace = &bisection->latest.trial.trace;
  pid_t *pids = allocate(trace->count, sizeof *pids);
  size_t pid_count = 0;
  for (size_t i = 0; i < trace->count; i++)
    if (words_are_equal(bisection->culprit.command, trace->processes[i]->command))
      pids[pid_count++] = trace->processes[i]->pid;
  int64_t most = 0;
  for (size_t i = 0; i < bisection->latest.run.sequences.count; i++) {
    const struct sequence_row *row = bisection->latest.run.sequences.rows[i];
    if (!hit_space_has_row(&bisection->space, row) || strcmp(row->value, sequence->value) != 0 ||
        (int64_t)row->hits <= most)
      continue;
    bool in_its_process = !sequence->process;
    for (size_t j = 0; j < pid_count; j++)
      in_its_process |= (uint64_t)pids[j] == row->pid;
    most = in_its_process ? (int64_t)row->hits : most;
  }
  free(pids);
  return most;
}

/* The latest run had this set on, and did not reach the culprit's number. Either it was cut short,
   or calls are missing along the way, and then its last hit is another call in the failing run. */
static bool lacks_earlier_calls(struct bisection *bisection, const struct hit_set *on) {
  const struct sequence *sequence = hit_of(&bisection->space, bisection->search.last).sequence;
  int64_t hits = hits_reached(bisection, sequence);
  int64_t decision = sequence->first_decision + hits - 1;
  if (!hits || decision >= bisection->search.last || bisection->was_cut_short)
    return false;
  enum verdict ignored;
  struct call there = run_watching_one(bisection, on, decision, &ignored);
  struct call usual = run_watching_one(bisection, &bisection->search.failing, decision, &ignored);
  bisection->was_cut_short = looks_the_same(&usual, &there);
  return !bisection->was_cut_short;
}

static enum verdict run_for_minimum(void *context, const struct hit_set *on) {
  struct bisection *bisection = context;
  struct search *search = &bisection->search;
  enum verdict verdict;
  struct call call = run_watching_one(bisection, on, search->last, &verdict);
  if (verdict == VERDICT_UNRESOLVED || !hit_set_has(on, search->last))
    return verdict;
  if (call.processes || verdict == VERDICT_FAILS ? !looks_the_same(&bisection->culprit, &call)
                                                 : lacks_earlier_calls(bisection, on)) {
    bisection->shortfall = HITS_ARE_RENUMBERED;
    search->abandoned = true;
    return VERDICT_UNRESOLVED;
  }
  if (verdict == VERDICT_FAILS)
    bisection->outcome = bisection->latest.trial.outcome;
  return verdict;
}

/* Whether the number of hits depends on which are on, and some other call looks like the culprit.
   Nothing would then show that the culprit's number had passed to another. */
static bool may_be_renumbered_unseen(const struct bisection *bisection) {
  const struct sequence *sequence = hit_of(&bisection->space, bisection->search.last).sequence;
  int64_t hits = -1;
  bool count_varies = false;
  bool has_double = false;
  for (size_t i = 0; i < bisection->sighting_count; i++) {
    const struct sighting *each = &bisection->sightings[i];
    if (hit_of(&bisection->space, each->decision).sequence != sequence)
      continue;
    has_double |= each->decision != bisection->search.last && each->limit >= each->decision &&
                  looks_the_same(&bisection->culprit, &each->call);
    if (each->verdict == VERDICT_PASSES && each->limit <= bisection->search.last) {
      count_varies |= hits >= 0 && hits != each->call.sequence_hits;
      hits = each->call.sequence_hits;
    }
  }
  return count_varies && has_double;
}

void minimise(struct bisection *bisection) {
  struct search *search = &bisection->search;
  enum verdict (*usual_run)(void *, const struct hit_set *) = search->run;
  search->run = run_for_minimum;
  bisection->shortfall = RUNS_WERE_UNRESOLVED;
  if (hit_set_size(&search->failing) > 1 && may_be_renumbered_unseen(bisection))
    bisection->shortfall = HITS_ARE_RENUMBERED;
  else if (search_minimise(search, bisection->budget))
    bisection->shortfall = IS_MINIMAL;
  else if (search->is_spent)
    bisection->shortfall = BUDGET_IS_SPENT;
  /* The other processes and values may still be left out. */
  int64_t first = hit_of(&bisection->space, search->last).sequence->first_decision;
  if (bisection->shortfall == HITS_ARE_RENUMBERED && first > 0 && search->last > first) {
    search->abandoned = false;
    search->pinned = search->last - first;
    search_minimise(search, bisection->budget);
    search->pinned = 0;
  }
  search->run = usual_run;
  search->abandoned = false;
}

void watch_members(struct bisection *bisection) {
  const struct hit_set *failing = &bisection->search.failing;
  int64_t count = hit_set_size(failing);
  bisection->members = &bisection->culprit;
  bisection->member_count = count == 1;
  if (count == 1 || (bisection->shortfall != IS_MINIMAL && !bisection->experiment.as_json))
    return;
  int64_t unwatched = count > MOST_MEMBERS_WATCHED ? count - MOST_MEMBERS_WATCHED : 0;
  struct hit_set watched = {0};
  for (size_t i = 0; i < failing->count; i++) {
    struct hit_range range = failing->ranges[i];
    hit_set_append(&watched, range.first + (unwatched > 0 ? unwatched : 0), range.last);
    unwatched -= range.last - range.first + 1;
  }
  bisection->members =
      arena_allocate(&bisection->arena, (size_t)hit_set_size(&watched) * sizeof(struct call));
  /* Only a hit's value and number lead to its call, so each process needs a run of its own. */
  const struct sequence *previous = NULL;
  for (size_t i = 0; i < watched.count; i++)
    for (int64_t decision = watched.ranges[i].first; decision <= watched.ranges[i].last;
         decision++) {
      const struct sequence *sequence = hit_of(&bisection->space, decision).sequence;
      if (!previous || previous->process != sequence->process) {
        struct hit_set part = within_process(&bisection->space, &watched, sequence->process);
        run_watching(bisection, failing, &part);
        hit_set_free(&part);
      }
      previous = sequence;
      bisection->members[bisection->member_count++] = latest_call(bisection, decision);
    }
  hit_set_free(&watched);
}

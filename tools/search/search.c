/* The boundary is found by binary search on a *limit*: the decisions below it are on. Both sides of
   the answer are then run again. If that shows the failure to be flaky, each further limit is the
   median of where the boundary may be, given all the runs so far. */
#include "search.h"

#include "base/cli.h"
#include "shared/base/assertion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_RUNS = 1000,
  FAILURES_FOR_A_RATE = 8,
  RAREST_FAILURE = 40, /* one run in this many */
  /* How many unresolved runs to bear: while no other has been seen, with no pass, and at all. */
  PATIENCE_AT_FIRST = 12,
  PATIENCE_WITHOUT_A_PASS = 28,
  PATIENCE = 100,
  PATIENCE_IN_MINIMISING = 16,
  /* How many limits to try among unresolved ones, before keeping a decision on. */
  SAMPLES_AMONG_UNRESOLVED = 6,
};

/* The chance of a wrong answer at which a flaky search stops. */
static const double acceptable_doubt = 0.0005;

/* The runs at one limit. */
struct sample {
  int64_t limit;
  int counts[VERDICT_UNRESOLVED + 1];
};

struct boundary_search {
  struct search *search;
  struct sample *samples; /* by rising limit */
  size_t count;
  /* Positions in `samples`: the first that failed, and the last before it that passed, or else 0.
   */
  size_t high, low;
  int runs, unresolved, passes;
};

static struct hit_set below_limit_and(int64_t limit, const struct hit_set *others) {
  struct hit_set set = {0};
  hit_set_append(&set, 0, limit - 1);
  for (size_t i = 0; i < others->count; i++)
    hit_set_append(&set, others->ranges[i].first, others->ranges[i].last);
  return set;
}

static void replace_set(struct hit_set *set, struct hit_set with) {
  hit_set_free(set);
  *set = with;
}

static struct sample *sample_at(struct boundary_search *state, int64_t limit) {
  size_t i = 0;
  while (i < state->count && state->samples[i].limit < limit)
    i++;
  if (i == state->count || state->samples[i].limit != limit) {
    state->samples = make_room(state->samples, state->count, sizeof *state->samples);
    memmove(&state->samples[i + 1], &state->samples[i],
            (state->count++ - i) * sizeof *state->samples);
    state->samples[i] = (struct sample){.limit = limit};
  }
  return &state->samples[i];
}

static void take_stock(struct boundary_search *state) {
  struct search *search = state->search;
  const struct sample *samples = state->samples;
  state->low = 0;
  for (state->high = 0; !samples[state->high].counts[VERDICT_FAILS]; state->high++)
    if (samples[state->high].counts[VERDICT_PASSES])
      state->low = state->high;
  search->failures = search->misses = 0;
  for (size_t i = state->high; i < state->count; i++) {
    search->failures += samples[i].counts[VERDICT_FAILS];
    search->misses += samples[i].counts[VERDICT_PASSES];
  }
  search->first = samples[state->low].limit;
  search->last = samples[state->high].limit - 1;
  replace_set(&search->failing, below_limit_and(samples[state->high].limit, &search->kept));
}

static void try_limit(struct boundary_search *state, int64_t limit) {
  struct search *search = state->search;
  struct hit_set set = below_limit_and(limit, &search->kept);
  enum verdict verdict = search->run(search->context, &set);
  hit_set_free(&set);
  sample_at(state, limit)->counts[verdict]++;
  state->runs++;
  state->passes += verdict == VERDICT_PASSES;
  state->unresolved += verdict == VERDICT_UNRESOLVED;
  take_stock(state);
}

/* How many untried limits lie below a sample. */
static int64_t gap_below(const struct boundary_search *state, size_t i) {
  return state->samples[i].limit - state->samples[i - 1].limit - 1;
}

static void try_gap_below(struct boundary_search *state, size_t i) {
  /* The parity varies, since decisions that come in pairs leave every other limit unresolved. */
  int64_t gap = gap_below(state, i);
  int64_t step = gap > 2 && state->unresolved % 2;
  try_limit(state, state->samples[i - 1].limit + (gap + 1) / 2 + step);
}

/* The run is unresolved without the last decision of the failing set, so that stays on. What was
   learnt with it off no longer holds. */
static void keep_last_decision(struct boundary_search *state) {
  struct search *search = state->search;
  int64_t decision = state->samples[state->high].limit - 1;
  struct hit_set kept = {0};
  hit_set_append(&kept, decision, decision);
  for (size_t i = 0; i < search->kept.count; i++)
    hit_set_append(&kept, search->kept.ranges[i].first, search->kept.ranges[i].last);
  replace_set(&search->kept, kept);
  int64_t passed = search->first;
  state->count = 0;
  sample_at(state, 0);
  sample_at(state, decision)->counts[VERDICT_FAILS] = 1;
  take_stock(state);
  if (decision > passed)
    try_limit(state, passed);
  /* Such decisions often come together. */
  if (state->samples[state->high].limit == decision && decision - 1 > search->first)
    try_limit(state, decision - 1);
}

/* Some limits in the range are unresolved. The boundary is likeliest to show at either edge of
   them, but they may also be scattered. */
static void step_round(struct boundary_search *state) {
  size_t widest = state->high;
  for (size_t i = state->low + 1; i < state->high; i++)
    if (gap_below(state, i) > gap_below(state, widest))
      widest = i;
  bool has_passed = state->samples[state->low].counts[VERDICT_PASSES];
  bool above = gap_below(state, state->high) > 0;
  bool below = has_passed && gap_below(state, state->low + 1) > 0;
  bool samples = above || below
                     ? state->runs % 3 == 2
                     : has_passed && state->high - state->low <= SAMPLES_AMONG_UNRESOLVED;
  if (samples && gap_below(state, widest))
    try_gap_below(state, widest);
  else if (below && (!above || state->runs % 3))
    try_gap_below(state, state->low + 1);
  else if (above)
    try_gap_below(state, state->high);
  else
    keep_last_decision(state);
}

static bool is_out_of_patience(const struct boundary_search *state) {
  return state->unresolved >= (state->unresolved == state->runs ? PATIENCE_AT_FIRST
                               : !state->passes                 ? PATIENCE_WITHOUT_A_PASS
                                                                : PATIENCE);
}

/* The logarithm of the chance of so many failures and misses, if any rate is as likely as another.
 */
static double log_chance(int failures, int misses) {
  return lgamma(failures + 1) + lgamma(misses + 1) - lgamma(failures + misses + 2);
}

/* The odds, against the highest place, that the boundary is in the gap below sample `i` or at it.
   All the passes from there up would have been misses. */
static double odds_of(const struct boundary_search *state, size_t i) {
  const struct search *search = state->search;
  int misses = search->misses;
  for (size_t j = i; j < state->high; j++)
    misses += state->samples[j].counts[VERDICT_PASSES];
  return (double)(gap_below(state, i) + 1) *
         exp(log_chance(search->failures, misses) - log_chance(search->failures, search->misses));
}

/* Tries the median of where the boundary may be. Returns false if there is no more doubt. */
static bool try_median(struct boundary_search *state) {
  double total = 0;
  for (size_t i = 1; i <= state->high; i++)
    total += odds_of(state, i);
  state->search->confidence = 1 / total;
  if (1 - 1 / total <= acceptable_doubt)
    return false;
  double rest = total / 2;
  size_t i = 1;
  for (; i < state->high && rest > odds_of(state, i); i++)
    rest -= odds_of(state, i);
  double share = fmin(rest / odds_of(state, i), 1);
  int64_t limit = state->samples[i - 1].limit + llround(share * (double)(gap_below(state, i) + 1));
  int64_t highest = state->samples[state->high].limit - 1;
  limit = limit < highest ? limit : highest;
  const struct sample *sample = sample_at(state, limit);
  bool is_blind = sample->counts[VERDICT_UNRESOLVED] && !sample->counts[VERDICT_PASSES];
  take_stock(state);
  try_limit(state, is_blind ? state->search->first : limit);
  return true;
}

/* A command may also fail now and then whatever the decisions, so the two sides of a flaky answer
   must differ by more than chance (Fisher's exact test). Returns false once they do. */
static bool compare_sides(struct boundary_search *state) {
  const struct sample *low = &state->samples[state->low];
  const struct sample *high = &state->samples[state->high];
  /* The first failure is what chose this limit, so it is no evidence. */
  int failures = high->counts[VERDICT_FAILS] - 1;
  int runs = failures + high->counts[VERDICT_PASSES];
  int passes = low->counts[VERDICT_PASSES];
  double chance = 1;
  for (int i = 0; i < failures; i++)
    chance *= (double)(runs - i) / (runs + passes - i);
  if (chance <= acceptable_doubt)
    return false;
  try_limit(state, runs < passes ? high->limit : low->limit);
  return true;
}

/* Runs one side of a steady answer again. Returns false if both have been run enough. */
static bool try_again(struct boundary_search *state, int64_t total) {
  /* Fewer for the largest searches, so that a million decisions take under 30 runs. */
  bool is_large = total > 1 << 17;
  int passes = state->search->thrifty ? 1 : is_large ? 5 : 6;
  int failures = state->search->thrifty ? 1 : is_large ? 2 : 4;
  const struct sample *low = &state->samples[state->low];
  const struct sample *high = &state->samples[state->high];
  /* To mislead, a flaky failure must show in all of the one and hide in all of the other. This is
     the rate at which that is likeliest. */
  double rate = (double)failures / (failures + passes);
  state->search->confidence = 1 - pow(rate, failures) * pow(1 - rate, passes);
  if (high->counts[VERDICT_FAILS] <= failures)
    try_limit(state, high->limit);
  else if (low->counts[VERDICT_PASSES] <= passes)
    try_limit(state, low->limit);
  else
    return false;
  return true;
}

static enum search_end find_boundary(struct boundary_search *state, int64_t total) {
  struct search *search = state->search;
  while (state->high > 0 && state->runs < MOST_RUNS && !search->abandoned) {
    const struct sample *high = &state->samples[state->high];
    bool has_passed = state->samples[state->low].counts[VERDICT_PASSES];
    bool is_clear = has_passed && state->low + 1 == state->high;
    bool is_narrow = is_clear && !gap_below(state, state->high);
    if (high->counts[VERDICT_PASSES] > RAREST_FAILURE * high->counts[VERDICT_FAILS])
      return SEARCH_INCONSISTENT;
    if (is_out_of_patience(state))
      return SEARCH_UNRESOLVED;
    if (search->misses && search->failures < FAILURES_FOR_A_RATE)
      try_limit(state, high->limit);
    else if (!is_clear)
      step_round(state);
    else if (!search->misses && !is_narrow)
      try_gap_below(state, state->high);
    else if (!(search->misses ? try_median(state) || compare_sides(state)
                              : try_again(state, total)))
      return SEARCH_FOUND;
  }
  return search->kept.count ? SEARCH_UNRESOLVED : SEARCH_INCONSISTENT;
}

enum search_end search_boundary(struct search *search, int64_t total, enum verdict empty) {
  ASSERT(total > 0 && empty != VERDICT_FAILS);
  struct boundary_search state = {.search = search, .passes = empty == VERDICT_PASSES};
  hit_set_free(&search->kept);
  sample_at(&state, 0)->counts[empty] = 1;
  *sample_at(&state, total) =
      (struct sample){total, {[VERDICT_FAILS] = 1, [VERDICT_PASSES] = search->misses}};
  take_stock(&state);
  enum search_end end = find_boundary(&state, total);
  if (end != SEARCH_FOUND && search->kept.count)
    search->last = search->kept.ranges[search->kept.count - 1].last;
  free(state.samples);
  return end;
}

/* Minimising. The decisions found so far pass by themselves, and fail along with all those below
   some limit. A binary search for the least such limit finds one more that is needed. So each
   costs about log2(total) runs, however far apart they lie. */
struct minimiser {
  struct search *search;
  int64_t *needed; /* in falling order */
  size_t count;
  int budget;
  int unresolved;
};

#define LEAVE_NONE_OUT SIZE_MAX

static bool must_stop(const struct minimiser *state) {
  return state->budget < 0 || state->unresolved >= PATIENCE_IN_MINIMISING ||
         state->search->abandoned;
}

static void add_needed(struct minimiser *state, int64_t decision) {
  state->needed = make_room(state->needed, state->count, sizeof *state->needed);
  state->needed[state->count++] = decision;
}

static bool may_be_misses(const struct search *search, int passes) {
  return exp(log_chance(search->failures, search->misses + passes) -
             log_chance(search->failures, search->misses)) > acceptable_doubt;
}

/* A pass that `is_final` is repeated even if the failure has seemed steady. */
static enum verdict try_set(struct minimiser *state, int64_t limit, size_t left_out,
                            bool is_final) {
  struct search *search = state->search;
  state->budget--;
  if (must_stop(state))
    return VERDICT_UNRESOLVED;
  struct hit_set set = {0};
  hit_set_append(&set, 0, limit - 1);
  for (size_t i = state->count; i-- > 0;)
    if (i != left_out)
      hit_set_append(&set, state->needed[i], state->needed[i]);
  bool repeats = search->misses || (is_final && !search->thrifty);
  enum verdict verdict;
  int passes = 0;
  do
    verdict = search->run(search->context, &set);
  while (verdict == VERDICT_PASSES && may_be_misses(search, ++passes) && repeats &&
         !search->abandoned);
  state->unresolved += verdict == VERDICT_UNRESOLVED;
  if (verdict == VERDICT_FAILS) {
    search->failures++;
    search->misses += passes;
  }
  if (verdict == VERDICT_FAILS && hit_set_has(&set, search->last))
    replace_set(&search->failing, set);
  else
    hit_set_free(&set);
  return verdict;
}

static int64_t find_needed(struct minimiser *state, int64_t failing) {
  size_t found = state->count;
  /* After two neighbours, a third is the best guess. */
  bool in_a_row = found >= 2 && state->needed[found - 2] == state->needed[found - 1] + 1;
  for (int64_t passing = 0; passing + 1 < failing; in_a_row = false) {
    int64_t limit = in_a_row ? failing - 1 : passing + (failing - passing) / 2;
    if (try_set(state, limit, LEAVE_NONE_OUT, false) == VERDICT_FAILS)
      failing = limit;
    else
      passing = limit;
  }
  return failing - 1;
}

/* One decision can mask another, so one that was needed then may not be now. Returns whether all
   that remain are needed. */
static bool drop_needless(struct minimiser *state) {
  size_t stayed = 0;
  bool is_sure = true;
  for (size_t i = 0; state->count > 1 && stayed < state->count; i %= state->count) {
    enum verdict verdict = try_set(state, 0, i, true);
    if (verdict == VERDICT_FAILS && state->needed[i] != state->search->last) {
      state->count--;
      memmove(&state->needed[i], &state->needed[i + 1], (state->count - i) * sizeof *state->needed);
      stayed = 0;
      is_sure = true;
    } else {
      is_sure &= verdict == VERDICT_PASSES;
      stayed++;
      i++;
    }
  }
  return is_sure;
}

bool search_minimise(struct search *search, int budget) {
  struct minimiser state = {.search = search, .budget = budget};
  for (size_t i = search->kept.count; i-- > 0;)
    for (int64_t n = search->kept.ranges[i].last; n >= search->kept.ranges[i].first; n--)
      add_needed(&state, n);
  int64_t limit = search->last - search->pinned;
  for (int64_t n = search->last; n >= limit; n--)
    add_needed(&state, n);
  while (limit > 0 && try_set(&state, 0, LEAVE_NONE_OUT, false) != VERDICT_FAILS &&
         !must_stop(&state)) {
    limit = find_needed(&state, limit);
    add_needed(&state, limit);
  }
  bool is_minimal = !must_stop(&state) && !search->pinned && drop_needless(&state);
  search->is_spent = state.budget < 0;
  free(state.needed);
  return is_minimal;
}

bool search_still_holds(struct search *search) {
  if (search->thrifty || search->confidence > 0.99 || hit_set_size(&search->failing) == 1)
    return true;
  struct hit_set before = below_limit_and(search->last, &search->kept);
  bool holds = true;
  for (int passes = 0; holds && may_be_misses(search, passes); passes++)
    holds = search->run(search->context, &before) != VERDICT_FAILS;
  search->misses += !holds;
  hit_set_free(&before);
  return holds;
}

double stated_confidence(double confidence) {
  return floor(10000 * fmin(confidence, 0.9999)) / 10000;
}

void search_free(struct search *search) {
  hit_set_free(&search->failing);
  hit_set_free(&search->kept);
}

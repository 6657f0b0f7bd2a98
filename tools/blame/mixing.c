/* With --good, files from the two builds may disagree on a type. Such a mixture can fail just as
   the bad build does, though its files are innocent. */
#include "finding.h"

#include "base/cli.h"

#include <string.h>

/* A flag or a header's hunk is harmless if the test passes once all files have it. From then on,
 * they all do. */
static bool share_if_harmless(struct finding *finding, const struct cause *cause,
                              enum level level) {
  const char *shared = finding->shared;
  struct decisions needed = cause->needed[level];
  for (const struct decision *each = needed.items; each < needed.items + needed.count; each++) {
    bool is_hunk = level == LEVEL_HUNKS;
    if (is_hunk ? each->hunk.file && strcmp(each->hunk.file, each->unit->path) == 0
                : each->difference.kind == DIFFERS_IN_INPUT) {
      finding->shared = shared;
      return false;
    }
    finding->shared =
        format_text("%s%s %s\n", finding->shared, is_hunk ? "hunk" : "swap", each->key);
  }
  plan_good(finding);
  bool is_harmless = finding->shared != shared && passes_for_sure(finding);
  finding->shared = is_harmless ? finding->shared : shared;
  return is_harmless;
}

struct dual_search {
  struct finding *finding;
  struct decisions units;
};

/* To the search, it is a failure that the test passes. */
static enum verdict try_good_units(void *context, const struct hit_set *good) {
  const struct dual_search *state = context;
  plan_good(state->finding);
  for (size_t i = 0; i < state->units.count; i++)
    if (!hit_set_has(good, (int64_t)i))
      state->units.items[i].unit->plan = "";
  return project_try(state->finding->project, false) == VERDICT_PASSES ? VERDICT_FAILS
                                                                       : VERDICT_PASSES;
}

/* Finds the fewest units that the bad build must take from the good one in order to pass. From then
   on the others stay as the bad build has them, so that they cannot disagree with each other. */
bool narrow_from_bad_end(struct finding *finding, struct decisions units) {
  if (!is_recorded(finding) || finding->is_narrowed || finding->project->misses)
    return false;
  finding->is_narrowed = true;
  struct dual_search state = {finding, units};
  struct search search = {.run = try_good_units, .context = &state, .thrifty = true};
  bool has_dropped_any = false;
  if (search_boundary(&search, (int64_t)units.count, VERDICT_PASSES) == SEARCH_FOUND) {
    search_minimise(&search, MOST_SETS_IN_MINIMISING);
    for (size_t i = 0; i < units.count; i++) {
      if (hit_set_has(&search.failing, (int64_t)i))
        continue;
      units.items[i].unit->good_side = GOOD_SIDE_NONE;
      has_dropped_any = true;
    }
  }
  search_free(&search);
  return has_dropped_any;
}

static bool keeps_its_units(const struct finding *finding, const struct cause *cause) {
  struct decisions units = cause->needed[LEVEL_UNITS];
  for (size_t i = 0; i < units.count; i++)
    if (!has_good_side(finding, units.items[i].unit))
      return false;
  return true;
}

bool was_mere_disagreement(struct finding *finding, const struct cause *cause) {
  if (!is_recorded(finding) || cause->level >= LEVEL_FUNCTIONS)
    return false;
  bool is_innocent = finding->cause_count == 1 &&
                     narrow_from_bad_end(finding, cause->offered[LEVEL_UNITS]) &&
                     !keeps_its_units(finding, cause);
  if (!is_innocent && !share_if_harmless(finding, cause, LEVEL_FLAGS) &&
      !share_if_harmless(finding, cause, LEVEL_HUNKS))
    return false;
  announce(finding, "that came only from mixing the builds: looking again");
  cause->culprit.unit->is_set_aside = false;
  finding->cause_count--;
  return true;
}

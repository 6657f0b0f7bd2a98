/* At the boundary, the culprit runs and its gated callees do not. So it may fail for lack of them,
   which is not the failure that was meant. */
#include "bisection.h"

#include <string.h>

enum { MOST_CALLEES_TRIED = 64, FLAKY_TRIES = 20 };

/* Without -g, an inlined callee has no frame of its own. */
static bool is_callee(const struct call *call, const struct call *culprit) {
  if (!call->processes || !call->stack.count || !culprit->stack.count)
    return false;
  size_t own = strcmp(call->site.function, culprit->site.function) == 0;
  return stack_has((struct stack){call->stack.frames + own, call->stack.count - own, false},
                   culprit->stack.frames->function);
}

/* Runs the failing set with its first decisions up to `end` on, but for `left_out`. It watches
   `end`. */
static enum verdict run_prefix(struct bisection *bisection, int64_t end, int64_t left_out) {
  const struct hit_set *kept = &bisection->search.kept;
  struct hit_set on = {0};
  hit_set_append(&on, 0, left_out - 1);
  hit_set_append(&on, left_out + 1, end - 1);
  for (size_t i = 0; i < kept->count; i++)
    hit_set_append(&on, kept->ranges[i].first > end ? kept->ranges[i].first : end,
                   kept->ranges[i].last);
  struct hit_set watched = {&(struct hit_range){end, end}, end < bisection->space.decisions};
  enum verdict verdict = VERDICT_PASSES;
  for (int i = 0; verdict == VERDICT_PASSES && i < (bisection->search.misses ? FLAKY_TRIES : 1);
       i++)
    verdict = run_watching(bisection, &on, &watched);
  hit_set_free(&on);
  return verdict;
}

static bool skips_callee(const struct bisection *bisection) {
  for (size_t i = 0; i < bisection->sighting_count; i++) {
    const struct sighting *next = &bisection->sightings[i];
    if (next->decision == bisection->search.last + 1 && next->limit == next->decision &&
        strcmp(next->call.site.function, bisection->culprit.site.function) != 0 &&
        is_callee(&next->call, &bisection->culprit))
      return true;
  }
  return false;
}

/* A call that is itself at fault fails whichever of its callees run. */
bool may_blame_callees(struct bisection *bisection) {
  if (!bisection->space.on_executes || !skips_callee(bisection))
    return false;
  int64_t first = bisection->search.last + 1;
  int64_t end = first;
  for (bool is_within = true; is_within;) {
    if (++end > first + MOST_CALLEES_TRIED || run_prefix(bisection, end, end) == VERDICT_PASSES)
      return true;
    struct call next =
        end < bisection->space.decisions ? latest_call(bisection, end) : (struct call){0};
    is_within = is_callee(&next, &bisection->culprit);
  }
  for (int64_t callee = first; callee < end - 1; callee++)
    if (run_prefix(bisection, end, callee) == VERDICT_PASSES)
      return true;
  return false;
}

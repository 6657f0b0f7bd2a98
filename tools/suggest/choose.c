/* Shares out the budget. A function's worth is the time that it explains, and its
   price is its calls, so the best buy is the one that does the most in a call. */
#include "suggestion.h"

#include <string.h>

/* Rare functions are nearly free whatever they do, and they shape the call tree. */
static const double share_for_rare_functions = 0.2;
static const double share_for_counting = 0.2;
/* For a function that the run did not time, length is the only clue. */
static const double time_for_a_line = 0.5;
static const uint64_t usual_lines = 20;

static double time_in_a_call(const struct candidate *candidate) {
  if (candidate->is_measured && candidate->calls)
    return candidate->time_taken / (double)candidate->calls;
  return time_for_a_line * (double)(candidate->lines ? candidate->lines : usual_lines);
}

static int rarest_first(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  int order = COMPARE_NUMBERS(a->calls, b->calls);
  return order ? order : strcmp(b->symbol, a->symbol);
}

static int most_called_first(const void *left, const void *right) {
  return -rarest_first(left, right);
}

static int longest_call_first(const void *left, const void *right) {
  int order = COMPARE_NUMBERS(time_in_a_call(right), time_in_a_call(left));
  return order ? order : rarest_first(left, right);
}

static double cost_of(const struct suggestion *suggestion, enum fate fate, uint64_t calls) {
  return (double)calls * (fate == TIMED ? suggestion->timed_call_cost : COUNTED_CALL_COST);
}

/* Such a function is not even counted, since that would hold back its callers. */
static bool is_very_frequent(const struct suggestion *suggestion,
                             const struct candidate *candidate) {
  return cost_of(suggestion, TIMED, candidate->calls) > suggestion->budget * suggestion->plain_time;
}

/* Gives this fate to each excluded candidate that still fits. Returns what it spent. */
static double spend(struct suggestion *suggestion, double allowance, enum fate fate,
                    row_order *order) {
  struct table *candidates = &suggestion->candidates;
  sort_rows(candidates->rows, candidates->count, order);
  double spent = 0;
  for (size_t i = 0; i < candidates->count; i++) {
    struct candidate *candidate = candidates->rows[i];
    double cost = cost_of(suggestion, fate, candidate->calls);
    if (candidate->fate == EXCLUDED && !is_very_frequent(suggestion, candidate) &&
        spent + cost <= allowance) {
      candidate->fate = fate;
      spent += cost;
    }
  }
  return spent;
}

static void add_up(struct suggestion *suggestion) {
  memset(suggestion->functions, 0, sizeof suggestion->functions);
  memset(suggestion->calls, 0, sizeof suggestion->calls);
  for (size_t i = 0; i < suggestion->candidates.count; i++) {
    const struct candidate *candidate = suggestion->candidates.rows[i];
    suggestion->functions[candidate->fate] += candidate->calls > 0;
    suggestion->calls[candidate->fate] =
        add_counts(suggestion->calls[candidate->fate], candidate->calls);
  }
}

/* Returns how many patterns the plan needs. */
static size_t plan(struct suggestion *suggestion, bool times_all) {
  for (size_t i = 0; i < suggestion->candidates.count; i++) {
    struct candidate *candidate = suggestion->candidates.rows[i];
    candidate->fate = candidate->calls ? EXCLUDED : times_all ? TIMED : COUNTED;
  }
  double left = suggestion->budget * suggestion->plain_time;
  double reserved = times_all ? 0 : share_for_counting * left;
  left -= spend(suggestion, share_for_rare_functions * left, TIMED, rarest_first);
  left -= spend(suggestion, left - reserved, TIMED, longest_call_first);
  if (!times_all)
    spend(suggestion, left, COUNTED, rarest_first);
  suggestion->times_all = times_all;
  add_up(suggestion);
  return suggestion->functions[EXCLUDED] + (times_all ? 1 : suggestion->functions[TIMED]);
}

/* The plugin tries every pattern on every function, so the shorter file wins. */
void choose_fates(struct suggestion *suggestion) {
  size_t with_a_list = plan(suggestion, false);
  if (plan(suggestion, true) > with_a_list)
    plan(suggestion, false);
  sort_rows(suggestion->candidates.rows, suggestion->candidates.count, most_called_first);
  for (size_t i = 0; i < suggestion->candidates.count; i++) {
    const struct candidate *candidate = suggestion->candidates.rows[i];
    struct family *family = family_of(suggestion, candidate->name);
    family->excluded += candidate->fate == EXCLUDED;
    family->calls = add_counts(family->calls, candidate->calls);
  }
}

double predicted_overhead(const struct suggestion *suggestion) {
  return (cost_of(suggestion, TIMED, suggestion->calls[TIMED]) +
          cost_of(suggestion, COUNTED, suggestion->calls[COUNTED])) /
         suggestion->plain_time;
}

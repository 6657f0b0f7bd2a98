/* The verdict of --fail-above, which says what was checked and what was excused. */
#include "changes.h"

#include <string.h>

const char *why_nothing_compared(const struct comparison *comparison) {
  if (!total_calls(&comparison->old_run->functions))
    return "the old run counted no calls";
  if (!total_calls(&comparison->new_run->functions))
    return "the new run counted no calls";
  if (!comparison->coverage.has_old_count)
    return "no function with an exact count is left to compare in the old run";
  if (!comparison->coverage.has_new_count)
    return "no function with an exact count is left to compare in the new run";
  if (!comparison->coverage.compared)
    return "the runs have no function with an exact count in common";
  return NULL;
}

struct excuse {
  const char *key; /* in JSON */
  size_t count;
  const char *noun;
  const char *reason;
  uint64_t number; /* follows the reason, unless it is zero */
};

enum { EXCUSE_COUNT = 10 };

struct excuses {
  struct excuse all[EXCUSE_COUNT];
};

static struct excuses excuses_of(const struct comparison *comparison) {
  const struct coverage *coverage = &comparison->coverage;
  uint64_t least = comparison->limit.least_growth;
#define IN_BOTH(field) (comparison->endings[0].field + comparison->endings[1].field)
  return (struct excuses){{
      {"below_min_calls", coverage->below_least_growth, "function",
       "whose growth is under --min-calls=", least},
      {"total_below_min_calls", coverage->total_is_below_least_growth, NULL,
       "the total, whose growth is under --min-calls=", least},
      {"inexact", coverage->inexact, "function", "with no exact count", 0},
      {"only_new", coverage->only_new, "new function", "except as part of the total", 0},
      {"only_old", coverage->only_old, "function", "that the new run lacks", 0},
      {"filtered_out", coverage->filtered_out, "function", "that the filters leave out", 0},
      {"left_on_purpose", IN_BOTH(left_on_purpose), "process", "that left by _exit or exec", 0},
      {"left_with_failure", IN_BOTH(left_with_failure), "process",
       "that left by _exit with a status other than 0", 0},
      {"unseen_children", IN_BOTH(unseen_children), "child process",
       "whose end was not seen, as after a library's _exit or exec", 0},
      {"cut_short", IN_BOTH(cut_short), "process", "that did not finish or lost counts", 0},
  }};
}

static void write_limit(struct sink *sink, const struct limit *limit) {
  sink_printable(sink, limit->text);
  sink_text(sink, strchr(limit->text, '%') ? "" : "%");
}

static void write_failure(struct sink *sink, const struct comparison *comparison) {
  sink_text(sink, "Failed: the calls of ");
  if (comparison->functions_above)
    write_counted(sink, comparison->functions_above, "function");
  if (comparison->total_is_above)
    sink_text(sink,
              comparison->functions_above ? " and of all together" : "all functions together");
  sink_text(sink, " grew by more than ");
  write_limit(sink, &comparison->limit);
}

static void write_pass(struct sink *sink, const struct comparison *comparison) {
  sink_text(sink, "Passed: checked the calls of ");
  write_counted(sink, comparison->coverage.compared, "function");
  sink_text(sink, comparison->old_calls || comparison->new_calls ? "" : " that neither run called");
  sink_text(sink, ", and their total, for growth above ");
  write_limit(sink, &comparison->limit);
  struct excuses excuses = excuses_of(comparison);
  const char *before = "; excused ";
  for (const struct excuse *each = excuses.all; each < excuses.all + EXCUSE_COUNT; each++) {
    if (!each->count)
      continue;
    sink_text(sink, before);
    before = "; and ";
    if (each->noun)
      write_counted(sink, each->count, each->noun);
    sink_text(sink, each->noun ? " " : "");
    sink_text(sink, each->reason);
    if (each->number)
      sink_unsigned(sink, each->number);
  }
}

void write_verdict(struct sink *sink, const struct comparison *comparison,
                   const struct text_options *options) {
  bool shows_others = false;
  for (size_t i = 0; i < comparison->list_count; i++)
    shows_others |= comparison->lists[i].kind != &functions_kind && comparison->lists[i].count;
  sink_text(sink, shows_others ? "Only the calls of functions are checked.\n" : "");
  start_title(sink, "", options);
  if (comparison->no_verdict) {
    sink_text(sink, "No verdict: ");
    sink_printable(sink, comparison->no_verdict);
  } else {
    (comparison_fails(comparison) ? write_failure : write_pass)(sink, comparison);
  }
  sink_text(sink, ".");
  end_title(sink, options);
}

void write_verdict_json(struct json *document, const struct comparison *comparison) {
  json_text(document, "verdict",
            comparison->no_verdict         ? "none"
            : comparison_fails(comparison) ? "failed"
                                           : "passed");
  if (comparison->no_verdict)
    json_text(document, "reason", comparison->no_verdict);
  json_whole(document, "compared", (int64_t)comparison->coverage.compared);
  struct excuses excuses = excuses_of(comparison);
  struct json excused = JSON_OBJECT(json_item(document, "excused"));
  for (const struct excuse *each = excuses.all; each < excuses.all + EXCUSE_COUNT; each++)
    json_whole(&excused, each->key, (int64_t)each->count);
  json_end(&excused);
}

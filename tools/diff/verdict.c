/* The verdict of --fail-above, which says what was checked and what was excused. */
#include "changes.h"

#include <string.h>

static const char *const heap_phrases[HEAP_FIGURE_COUNT] = {"the heap's peak", "the heap's total"};

/* Sets of metrics have a bit for each. */
static unsigned only(enum metric metric) { return 1U << metric; }

static unsigned checked_metrics(const struct comparison *comparison) {
  unsigned metrics = 0;
  for (enum metric metric = METRIC_CALLS; metric < METRIC_END; metric++)
    metrics |= comparison->metrics.is_checked[metric] ? only(metric) : 0;
  return metrics;
}

/* The next list of one of these metrics, or with NULL the first. Returns NULL after the last. */
static const struct change_list *next_list(const struct comparison *comparison, unsigned metrics,
                                           const struct change_list *list) {
  for (list = list ? list + 1 : comparison->lists;
       list < comparison->lists + comparison->list_count; list++)
    if (metrics & only(list->figure.metric))
      return list;
  return NULL;
}

static size_t count_heap_figures(const struct comparison *comparison, unsigned metrics) {
  return comparison->has_heap && metrics & only(METRIC_MEMORY) ? HEAP_FIGURE_COUNT : 0;
}

static bool has_grown(const struct comparison *comparison, unsigned metrics) {
  for (const struct change_list *list = NULL; (list = next_list(comparison, metrics, list));)
    if (list->tally.past_limit || list->tally.total.growth == PAST_LIMIT)
      return true;
  for (size_t i = 0; i < count_heap_figures(comparison, metrics); i++)
    if (comparison->heap[i].growth == PAST_LIMIT)
      return true;
  return false;
}

bool comparison_fails(const struct comparison *comparison) {
  return has_grown(comparison, checked_metrics(comparison));
}

static const char *why_no_evidence(const struct comparison *comparison, enum metric metric,
                                   struct arena *arena) {
  const char *lack = why_no_data(comparison, metric, arena);
  if (lack)
    return lack;
  size_t stable = 0;
  size_t unstable = 0;
  for (const struct change_list *list = NULL; (list = next_list(comparison, only(metric), list));) {
    stable += list->tally.not_zero;
    unstable += list->tally.unstable;
  }
  for (size_t i = 0; i < count_heap_figures(comparison, only(metric)); i++)
    ++*(is_unstable(&comparison->heap[i]) ? &unstable : &stable);
  if (stable)
    return NULL;
  if (unstable)
    return arena_format(arena,
                        "every figure of --metric=%s differs among the old runs; make the "
                        "workload repeat itself, as by fixing its random seeds",
                        metric_name(metric));
  const struct change_list *main = next_list(comparison, only(metric), NULL);
  if (!main->tally.has_old_count || !main->tally.has_new_count)
    return arena_format(arena, "no %s with an exact count is left to compare in the %s run",
                        main->figure.noun, main->tally.has_old_count ? "new" : "old");
  /* Runs with no function in common are of different programs. Runs with no loop or scope in common
     may be of one program, so there a total that has grown is still a failure. */
  if (!main->tally.compared && (metric == METRIC_CALLS || !has_grown(comparison, only(metric))))
    return arena_format(arena, "the runs have no %s with an exact count in common",
                        main->figure.noun);
  return NULL;
}

const char *why_nothing_compared(const struct comparison *comparison, struct arena *arena) {
  const char *reason = NULL;
  for (enum metric metric = METRIC_CALLS; !reason && metric < METRIC_END; metric++)
    if (comparison->metrics.is_checked[metric])
      reason = why_no_evidence(comparison, metric, arena);
  return reason;
}

/* Whether the check would fail if it had this metric too. */
static bool has_unchecked_growth(const struct comparison *comparison, enum metric metric) {
  struct arena scratch = {0};
  bool would_fail = !comparison->metrics.is_checked[metric] &&
                    has_grown(comparison, only(metric)) &&
                    !why_no_evidence(comparison, metric, &scratch);
  arena_free(&scratch);
  return would_fail;
}

/* Writes a list of phrases. */
struct phrases {
  struct sink *sink;
  const char *before; /* the next one */
  const char *between;
};

static struct sink *start_phrase(struct phrases *phrases) {
  sink_text(phrases->sink, phrases->before);
  phrases->before = phrases->between;
  return phrases->sink;
}

struct excuse {
  const char *key; /* in JSON */
  size_t count;
  const char *adjective;
  const char *noun;
  const char *reason;
  uint64_t number; /* follows the reason, unless it is zero */
};

enum { MOST_EXCUSES = 8 * MOST_FIGURES + 2 * HEAP_FIGURE_COUNT + 5 };

struct excuses {
  struct excuse all[MOST_EXCUSES];
  size_t count;
};

static void add_excuses(struct excuses *excuses, const struct excuse *more) {
  while (more->key)
    excuses->all[excuses->count++] = *more++;
}

#define ADD_EXCUSES(excuses, ...) add_excuses(excuses, (const struct excuse[]){__VA_ARGS__, {0}})
#define UNDER_LEAST "whose growth is under --min-calls="

static void excuse_rows(struct excuses *excuses, const struct change_list *list, uint64_t least) {
  const struct tally *tally = &list->tally;
  const char *noun = list->figure.noun;
  ADD_EXCUSES(excuses, {"below_min_calls", tally->below_least_growth, "", noun, UNDER_LEAST, least},
              {"total_below_min_calls", tally->total.growth == BELOW_LEAST_GROWTH, "the total,",
               NULL, UNDER_LEAST, least},
              {"unstable", tally->unstable, "unstable ", noun, "", 0},
              {"inexact", tally->inexact, "", noun,
               list->figure.second.type ? "whose sum is not a whole number" : "with no exact count",
               0},
              {"only_new", tally->only_new, "new ", noun, "except as part of the total", 0},
              {"only_old", tally->only_old, "", noun, "that the new run lacks", 0},
              {"filtered_out", tally->filtered_out, "", noun, "that the filters leave out", 0});
}

static void gather_excuses(struct excuses *excuses, const struct comparison *comparison) {
  unsigned metrics = checked_metrics(comparison);
  uint64_t least = comparison->limit.least_growth;
  excuses->count = 0;
  for (const struct change_list *list = NULL; (list = next_list(comparison, metrics, list));)
    excuse_rows(excuses, list, least);
  for (size_t i = 0; i < count_heap_figures(comparison, metrics); i++)
    ADD_EXCUSES(
        excuses,
        {"below_min_calls", comparison->heap[i].growth == BELOW_LEAST_GROWTH, heap_phrases[i], NULL,
         UNDER_LEAST, least},
        {"unstable", is_unstable(&comparison->heap[i]), heap_phrases[i], NULL, "as unstable", 0});
  size_t partial = 0;
  for (size_t r = 0; metrics & only(METRIC_MEMORY) && comparison->runs[r]; r++)
    partial += heap_of(comparison->runs[r]).partial;
  const struct endings *endings = &comparison->endings;
  ADD_EXCUSES(
      excuses, {"memory_partial", partial, "", "process", "whose memory figures are partial", 0},
      {"left_on_purpose", endings->left_on_purpose, "", "process", "that left by _exit or exec", 0},
      {"left_with_failure", endings->left_with_failure, "", "process",
       "that left by _exit with a status other than 0", 0},
      {"unseen_children", endings->unseen_children, "child ", "process",
       "whose end was not seen, as after a library's _exit or exec", 0},
      {"cut_short", endings->cut_short, "", "process", "that did not finish or lost counts", 0});
}

static void write_excuses(struct sink *sink, const struct comparison *comparison) {
  struct excuses excuses;
  gather_excuses(&excuses, comparison);
  struct phrases phrases = {sink, "; excused ", "; and "};
  struct arena scratch = {0};
  for (const struct excuse *each = excuses.all; each < excuses.all + excuses.count; each++) {
    if (!each->count)
      continue;
    if (each->noun)
      write_counted(start_phrase(&phrases), each->count,
                    ARENA_JOIN(&scratch, each->adjective, each->noun));
    else
      sink_text(start_phrase(&phrases), each->adjective);
    sink_text(sink, *each->reason ? " " : "");
    sink_text(sink, each->reason);
    if (each->number)
      sink_unsigned(sink, each->number);
  }
  arena_free(&scratch);
}

static void write_limit(struct sink *sink, const char *before, const struct limit *limit) {
  sink_text(sink, before);
  sink_printable(sink, limit->text);
  sink_text(sink, strchr(limit->text, '%') ? "" : "%");
}

static void start_figure_phrase(struct phrases *phrases, const struct figure *figure) {
  sink_text(start_phrase(phrases), "the ");
  sink_text(phrases->sink, figure->plural);
  sink_text(phrases->sink, " of ");
}

static void write_growth(struct sink *sink, const char *before, const struct comparison *comparison,
                         unsigned metrics) {
  struct phrases phrases = {sink, before, ", and "};
  for (const struct change_list *list = NULL; (list = next_list(comparison, metrics, list));) {
    size_t rows = list->tally.past_limit;
    bool total = list->tally.total.growth == PAST_LIMIT;
    if (rows || total)
      start_figure_phrase(&phrases, &list->figure);
    if (rows) {
      write_counted(sink, rows, list->figure.noun);
      sink_text(sink, total ? " and of all together" : "");
    } else if (total) {
      sink_text(sink, "all ");
      sink_text(sink, list->figure.noun);
      sink_text(sink, "s together");
    }
  }
  for (size_t i = 0; i < count_heap_figures(comparison, metrics); i++)
    if (comparison->heap[i].growth == PAST_LIMIT)
      sink_text(start_phrase(&phrases), heap_phrases[i]);
  write_limit(sink, " grew by more than ", &comparison->limit);
}

static void write_pass(struct sink *sink, const struct comparison *comparison) {
  unsigned metrics = checked_metrics(comparison);
  struct phrases phrases = {sink, "Passed: checked ", "; "};
  for (const struct change_list *list = NULL; (list = next_list(comparison, metrics, list));) {
    const struct tally *tally = &list->tally;
    if (!tally->compared)
      continue;
    start_figure_phrase(&phrases, &list->figure);
    write_counted(sink, tally->compared, list->figure.noun);
    if (!tally->not_zero && !tally->total.before && !tally->total.after)
      sink_text(sink,
                list->figure.metric == METRIC_CALLS ? " that neither run called" : ", all zero");
    sink_text(sink, list->figure.has_total ? ", and their total" : "");
  }
  for (size_t i = 0; i < count_heap_figures(comparison, metrics); i++)
    if (!is_unstable(&comparison->heap[i]))
      sink_text(start_phrase(&phrases), heap_phrases[i]);
  write_limit(sink, ", for growth above ", &comparison->limit);
  write_excuses(sink, comparison);
}

static void write_unchecked_growth(struct sink *sink, const struct comparison *comparison) {
  for (enum metric metric = METRIC_CALLS; metric < METRIC_END; metric++) {
    if (!has_unchecked_growth(comparison, metric))
      continue;
    write_growth(sink, "Not checked: ", comparison, only(metric));
    struct phrases names = {sink, "; --metric=", ","};
    for (enum metric each = METRIC_CALLS; each < METRIC_END; each++)
      if (each == metric || comparison->metrics.is_checked[each])
        sink_text(start_phrase(&names), metric_name(each));
    sink_text(sink, " would check that.\n");
  }
  struct phrases phrases = {sink, "Not checked: ", " and "};
  for (size_t i = 0; i < comparison->list_count; i++) {
    const struct change_list *list = &comparison->lists[i];
    if (list->uncheckable_past_limit)
      write_counted(start_phrase(&phrases), list->uncheckable_past_limit, list->figure.noun);
  }
  if (phrases.before == phrases.between) {
    write_limit(sink, " grew by more than ", &comparison->limit);
    sink_text(sink, ", in tables that no --metric checks.\n");
  }
}

static size_t count_doubled(const struct comparison *comparison) {
  unsigned metrics = checked_metrics(comparison);
  size_t count = 0;
  for (const struct change_list *list = NULL; (list = next_list(comparison, metrics, list));)
    count += list->tally.doubled;
  for (size_t i = 0; i < count_heap_figures(comparison, metrics); i++)
    count += comparison->heap[i].has_doubled;
  return count;
}

static void write_doubled(struct sink *sink, const struct comparison *comparison) {
  size_t count = count_doubled(comparison);
  if (!count)
    return;
  sink_text(sink, "Not checked: ");
  write_counted(sink, count, "unstable figure");
  sink_text(sink, " grew to more than twice the most of any old run.\n");
}

void write_verdict(struct sink *sink, const struct comparison *comparison,
                   const struct text_options *options) {
  write_unchecked_growth(sink, comparison);
  write_doubled(sink, comparison);
  start_title(sink, "", options);
  if (comparison->no_verdict) {
    sink_text(sink, "No verdict: ");
    sink_printable(sink, comparison->no_verdict);
  } else if (comparison_fails(comparison)) {
    write_growth(sink, "Failed: ", comparison, checked_metrics(comparison));
  } else {
    write_pass(sink, comparison);
  }
  sink_text(sink, ".");
  end_title(sink, options);
}

/* Several figures have the same kinds of excuse, and JSON has one sum for each kind. */
static void write_excuses_json(struct json *document, const struct comparison *comparison) {
  struct excuses excuses;
  gather_excuses(&excuses, comparison);
  struct json excused = JSON_OBJECT(json_item(document, "excused"));
  struct excuse *end = excuses.all + excuses.count;
  for (struct excuse *each = excuses.all; each < end; each++) {
    for (struct excuse *later = each + 1; each->key && later < end; later++)
      if (later->key && strcmp(later->key, each->key) == 0) {
        each->count += later->count;
        later->key = NULL;
      }
    if (each->key)
      json_whole(&excused, each->key, (int64_t)each->count);
  }
  json_end(&excused);
}

static void write_checks_json(struct json *document, const struct comparison *comparison) {
  unsigned metrics = checked_metrics(comparison);
  struct json checks = JSON_LINES(json_item(document, "checks"));
  for (const struct change_list *list = NULL; (list = next_list(comparison, metrics, list));) {
    const struct tally *tally = &list->tally;
    struct json check = JSON_OBJECT(json_item(&checks, NULL));
    json_text(&check, "metric", metric_name(list->figure.metric));
    json_text(&check, "list", list->figure.list);
    json_whole(&check, "compared", (int64_t)tally->compared);
    json_whole(&check, "above", (int64_t)tally->past_limit);
    if (list->figure.has_total)
      write_json_total(&check, comparison, list);
    json_end(&check);
  }
  json_end(&checks);
}

void write_verdict_json(struct json *document, const struct comparison *comparison) {
  json_text(document, "verdict",
            comparison->no_verdict         ? "none"
            : comparison_fails(comparison) ? "failed"
                                           : "passed");
  if (comparison->no_verdict)
    json_text(document, "reason", comparison->no_verdict);
  bool checks_calls = comparison->metrics.is_checked[METRIC_CALLS];
  json_whole(document, "compared", checks_calls ? (int64_t)comparison->lists[0].tally.compared : 0);
  write_excuses_json(document, comparison);
  write_checks_json(document, comparison);
  struct json unchecked = JSON_LIST(json_item(document, "unchecked_growth"));
  for (enum metric metric = METRIC_CALLS; metric < METRIC_END; metric++)
    if (has_unchecked_growth(comparison, metric))
      json_text(&unchecked, NULL, metric_name(metric));
  json_end(&unchecked);
  json_whole(document, "unstable_doubled", (int64_t)count_doubled(comparison));
}

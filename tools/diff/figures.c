/* The figures that are compared, and the names by which --metric chooses among them. */
#include "changes.h"

#include "load/metrics.h"
#include "shared/render/units.h"

#include <string.h>

static const struct {
  const char *name;
  const char *lack; /* of a run that has no data */
  const char *advice;
} metrics[METRIC_END] = {
    [METRIC_CALLS] = {"calls", "counted no calls", "build with instr-gcc or the plugin"},
    [METRIC_LOOPS] = {"loops", "counted no loops",
                      "build with INSTR_FLAGS='loops=*', or another pattern that the run reaches"},
    [METRIC_MEMORY] = {"memory", "measured no memory",
                       "compile and link with instr-gcc and INSTR_FLAGS='memory=*'"},
    [METRIC_STATISTICS] = {"statistics", "has no statistics",
                           "the program must update one that INSTR_STATISTIC declares"},
    [METRIC_EVENTS] = {"events", "has no events",
                       "the program must emit some with stat_ev, and run with INSTR_STATEV=PREFIX"},
};

static const struct figure checked_figures[] = {
    {.kind = &functions_kind, .metric = METRIC_CALLS, .plural = "calls", .has_total = true},
    {.kind = &loops_kind, .metric = METRIC_LOOPS, .plural = "iterations", .has_total = true},
    {.kind = &scopes_kind, .metric = METRIC_MEMORY, .plural = "flat bytes", .has_total = true},
    {.kind = &statistics_kind,
     .metric = METRIC_STATISTICS,
     .plural = "values",
     .is_zero_if_missing = true},
    {.kind = &events_kind, .metric = METRIC_EVENTS, .plural = "counts", .is_zero_if_missing = true},
};

static const struct figure second_figures[MOST_FIGURES - ROW_KIND_COUNT] = {
    {.kind = &scopes_kind,
     .list = "accumulated_memory",
     .heading = "accumulated amount",
     .noun = "outer scope",
     .plural = "accumulated bytes",
     .metric = METRIC_MEMORY,
     .second = {offsetof(struct scope_row, accumulated), TYPE_COUNT}},
    {.kind = &events_kind,
     .list = "event_sums",
     .heading = "sum",
     .noun = "summed event",
     .plural = "sums",
     .metric = METRIC_EVENTS,
     .second = {offsetof(struct event_row, sum), TYPE_NUMBER},
     .is_zero_if_missing = true},
};

static struct figure main_figure(const struct row_kind *kind) {
  struct figure figure = {.kind = kind};
  for (size_t i = 0; i < sizeof checked_figures / sizeof *checked_figures; i++)
    if (checked_figures[i].kind == kind)
      figure = checked_figures[i];
  figure.list = kind->list;
  figure.heading = kind->amount_name ? kind->amount_name : key_of(kind, kind->amount);
  figure.noun = kind->noun;
  return figure;
}

size_t list_figures(struct change_list *lists) {
  size_t count = 0;
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    size_t first = count;
    if (has_facts(row_kinds[k]))
      lists[count++].figure = main_figure(row_kinds[k]);
    for (size_t i = 0; i < sizeof second_figures / sizeof *second_figures; i++)
      if (second_figures[i].kind == row_kinds[k])
        lists[count++].figure = second_figures[i];
    while (first < count)
      lists[first++].figure.kind_index = k;
  }
  return count;
}

struct facts figure_in(const struct figure *figure, const void *row) {
  if (!row)
    return (struct facts){.family = "", .exact = true};
  struct facts facts = facts_of(figure->kind, row);
  if (figure->second.type == TYPE_COUNT)
    facts.amount = (int64_t)count_in(row, figure->second);
  /* A sum of fractions is rounded, and so depends on the order of the events. */
  if (figure->second.type == TYPE_NUMBER)
    facts.exact = is_whole_number(VALUE(long double, row, figure->second), &facts.amount);
  return facts;
}

struct heap_figures heap_of(const struct snapshot *run) {
  struct heap_figures heap = {0};
  for (size_t i = 0; i < run->processes.count; i++) {
    const struct process_row *row = run->processes.rows[i];
    heap.followed |= row->heap_followed;
    heap.partial += *row->memory_partial != '\0';
    if (row->heap_peak > heap.bytes[HEAP_PEAK])
      heap.bytes[HEAP_PEAK] = row->heap_peak;
    heap.bytes[HEAP_TOTAL] = add_counts(heap.bytes[HEAP_TOTAL], row->heap_total);
  }
  return heap;
}

const char *metric_name(enum metric metric) { return metrics[metric].name; }

static bool has_calls(const struct snapshot *run, const struct row_kind *kind) {
  const struct table *table = rows_of(run, kind);
  for (size_t i = 0; i < table->count; i++)
    if (facts_of(kind, table->rows[i]).calls)
      return true;
  return false;
}

static bool has_data(const struct snapshot *run, enum metric metric) {
  switch (metric) {
  case METRIC_CALLS:
    return has_calls(run, &functions_kind);
  case METRIC_LOOPS:
    return has_calls(run, &loops_kind);
  case METRIC_MEMORY:
    return heap_of(run).followed || has_metric(run, metric_name(metric));
  case METRIC_STATISTICS:
    return run->statistics.count;
  default:
    return run->events.count;
  }
}

static bool any_has_data(const struct snapshot *const *runs, enum metric metric) {
  while (*runs && !has_data(*runs, metric))
    runs++;
  return *runs;
}

static const char *label_of_run(const struct comparison *comparison, size_t index,
                                struct arena *arena) {
  if (index == comparison->old_count)
    return "the new run";
  return comparison->old_count == 1 ? "the old run"
                                    : ARENA_JOIN(arena, "the old run ", comparison->paths[index]);
}

/* A run that saw only some allocations would look like an improvement on one that saw them all. */
static const char *why_memory_differs(const struct comparison *comparison, struct arena *arena) {
  struct heap_figures first = heap_of(comparison->runs[0]);
  for (size_t r = 1; comparison->runs[r]; r++) {
    struct heap_figures heap = heap_of(comparison->runs[r]);
    if (heap.followed != first.followed || !heap.partial != !first.partial)
      return ARENA_JOIN(
          arena, label_of_run(comparison, 0, arena), " and ", label_of_run(comparison, r, arena),
          " did not follow the heap alike; for both, ", metrics[METRIC_MEMORY].advice);
  }
  return NULL;
}

const char *why_no_data(const struct comparison *comparison, enum metric metric,
                        struct arena *arena) {
  for (size_t r = 0; comparison->runs[r]; r++)
    if (!has_data(comparison->runs[r], metric))
      return ARENA_JOIN(arena, label_of_run(comparison, r, arena), " ", metrics[metric].lack, "; ",
                        metrics[metric].advice);
  return metric == METRIC_MEMORY ? why_memory_differs(comparison, arena) : NULL;
}

static enum metric metric_named(const char *name) {
  for (enum metric metric = METRIC_CALLS; metric < METRIC_END; metric++)
    if (strcmp(name, metric_name(metric)) == 0)
      return metric;
  return NO_METRIC;
}

static void check_name(const char *name, bool is_check, const struct snapshot *const *runs,
                       struct arena *arena) {
  enum metric metric = metric_named(name);
  if (any_has_metric(runs, name) || metric == METRIC_CALLS ||
      (metric && (is_check || any_has_data(runs, metric))))
    return;
  const char *choices = metric_name(METRIC_CALLS);
  for (enum metric other = METRIC_LOOPS; other < METRIC_END; other++)
    if (any_has_data(runs, other) && !any_has_metric(runs, metric_name(other)))
      choices = ARENA_JOIN(arena, choices, ", ", metric_name(other));
  if (metric)
    complain("for --metric=%s, %s", name, metrics[metric].advice);
  reject_metric(name, choices, runs);
}

static void add_names(struct metric_choice *choice, const char *list,
                      const struct snapshot *const *runs, struct arena *arena) {
  size_t count_before = choice->count;
  /* The name of a program's own metric may have a comma in it. */
  struct span rest = span_of(any_has_metric(runs, list) ? "" : list);
  for (struct span item; span_next_item(&rest, &item);)
    choice->names[choice->count++] = arena_copy(arena, item.begin, span_length(item));
  if (choice->count == count_before)
    choice->names[choice->count++] = list;
}

struct metric_choice choose_metrics(const struct words *lists, bool is_check,
                                    const struct snapshot *const *runs, struct arena *arena) {
  size_t most_names = 0;
  for (size_t i = 0; i < lists->count; i++)
    most_names += strlen(lists->items[i]) + 1;
  struct metric_choice choice = {.names = arena_allocate(arena, most_names * sizeof *choice.names)};
  for (size_t i = 0; i < lists->count; i++)
    add_names(&choice, lists->items[i], runs, arena);
  bool any_checked = false;
  for (size_t i = 0; i < choice.count; i++) {
    check_name(choice.names[i], is_check, runs, arena);
    enum metric metric = metric_named(choice.names[i]);
    if (metric)
      any_checked = choice.is_checked[metric] = true;
    else if (is_check)
      complain("--fail-above cannot check the metric '%s', which is only shown", choice.names[i]);
  }
  choice.is_checked[METRIC_CALLS] |= !any_checked;
  return choice;
}

bool names_metric(const struct metric_choice *choice, const char *name) {
  for (size_t i = 0; i < choice->count; i++)
    if (strcmp(choice->names[i], name) == 0)
      return true;
  return false;
}

bool shows_metric(const struct metric_choice *choice, const char *name) {
  return !choice->count || names_metric(choice, name);
}

bool shows_heap(const struct comparison *comparison) {
  return comparison->has_heap && shows_metric(&comparison->metrics, metric_name(METRIC_MEMORY));
}

#include "changes.h"

#include "demangle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct change_view {
  const struct comparison *comparison;
  const struct change_list *list;
  const char *base_folder;
  const char **labels;
};

/* The caller frees it. It is empty where there is nothing to be a percentage of. */
static char *percent_text(long double old_amount, long double new_amount) {
  long double percent = old_amount ? (new_amount - old_amount) * 100 / fabsl(old_amount) : 0;
  if (percent && fabsl(percent) < 0.05L)
    return format_text("%c<0.1%%", percent > 0 ? '+' : '-');
  return old_amount ? format_text("%+.1Lf%%", percent) : format_text("%s", "");
}

static void cell_figure(struct columns *columns, const char *mark, long double amount,
                        const char *unit) {
  char *marks = format_text("%s%s", mark, amount < 0 ? "-" : "");
  cell_amount(columns, marks, (uint64_t)fabsl(amount), unit);
  free(marks);
}

static void fill_change(struct columns *columns, const void *context, size_t index) {
  const struct change_view *view = context;
  const struct change *change = &view->list->changes[index];
  struct difference difference = difference_of(view->comparison, view->list->measure, change);
  const struct facts *facts = &difference.facts;
  const void *rows[] = {change->old_row, change->new_row};
  long double amounts[] = {difference.old_amount, difference.new_amount};
  for (size_t i = 0; i < 2; i++)
    if (rows[i])
      cell_figure(columns, difference.exact ? "" : "~", amounts[i], facts->unit);
    else
      cell_text(columns, "-");
  cell_figure(columns, amounts[1] > amounts[0] ? "+" : "", amounts[1] - amounts[0], facts->unit);
  char *percent = percent_text(amounts[0], amounts[1]);
  cell_text(columns, rows[0] && rows[1] ? percent : difference.status);
  free(percent);
  cell_text(columns, difference.above ? "above" : "");
  cell_text(columns, facts->family);
  cell_text(columns, view->labels[index]);
  cell_place(columns, path_below(facts->file, view->base_folder), facts->line);
}

/* An overload may be the only one that changed, so every C++ name gets its signature. */
static const char *label_of(const struct facts *facts, struct arena *arena) {
  const char *signature = signature_of(facts->symbol, arena);
  return signature ? signature : facts->name;
}

static void write_change_list(struct sink *sink, const struct comparison *comparison,
                              const struct change_list *list, const struct text_options *options) {
  const struct measure_words *words = &measure_words[list->measure];
  struct arena scratch = {0};
  size_t shown = rows_shown(list->count, options);
  struct change_view view = {comparison, list, options->base_folder,
                             arena_allocate(&scratch, shown * sizeof *view.labels)};
  bool any_inexact = false;
  for (size_t i = 0; i < shown; i++) {
    struct difference difference = difference_of(comparison, list->measure, &list->changes[i]);
    view.labels[i] = label_of(&difference.facts, &scratch);
    any_inexact |= !difference.exact;
  }
  const char *family = list->measure == MEASURE_SCOPES ? "metric " : "group ";
  const char *headings =
      ARENA_JOIN(&scratch, "old new change percent limit ", family, words->noun, " location");
  start_title(sink, words->title, options);
  end_title(sink, options);
  write_table(
      sink,
      &(struct text_table){words->noun, headings, ">>+><nnp", list->count, fill_change, &view},
      options);
  if (any_inexact)
    sink_text(sink, "  ~ not exact, so left out of the total and of any check\n");
  arena_free(&scratch);
}

static void write_verdict(struct sink *sink, const struct comparison *comparison,
                          const struct text_options *options) {
  start_title(sink, comparison_fails(comparison) ? "Failed: the calls of " : "Passed: nothing",
              options);
  if (comparison->functions_above)
    write_counted(sink, comparison->functions_above, "function");
  if (comparison->total_is_above)
    sink_text(sink,
              comparison->functions_above ? " and of all together" : "all functions together");
  sink_text(sink, " grew by more than ");
  sink_printable(sink, comparison->limit.text);
  sink_text(sink, strchr(comparison->limit.text, '%') ? "." : "%.");
  end_title(sink, options);
}

void write_changes(struct sink *sink, const struct page *page, const void *context) {
  const struct comparison *comparison = context;
  sink_text(sink, "instr diff: from ");
  sink_grouped(sink, comparison->old_calls);
  sink_text(sink, " to ");
  write_counted(sink, comparison->new_calls, "call");
  if (comparison->old_calls && comparison->old_calls != comparison->new_calls) {
    char *percent = percent_text(comparison->old_calls, comparison->new_calls);
    sink_text(sink, " (");
    sink_text(sink, percent);
    sink_text(sink, ")");
    free(percent);
  }
  sink_text(sink, "; ");
  write_counted(sink, comparison->unchanged_functions, "function");
  sink_text(sink, " unchanged\n");
  for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
    if (comparison->lists[measure].count)
      write_change_list(sink, comparison, &comparison->lists[measure], &page->options);
  if (comparison->limit.text)
    write_verdict(sink, comparison, &page->options);
}

#include "filter.h"

#include "base/cli.h"
#include "base/paths.h"
#include "shared/spec/file_pattern.h"
#include "shared/spec/near_names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What has come of a pattern, in all the runs that it was prepared for. */
struct outcome {
  struct pattern pattern;
  bool has_matched;
  struct near_names near;
  struct outcome *next;
};

struct listed_pattern {
  struct outcome whole; /* then each word, if it may be a list of names */
  bool is_list;         /* of words, since no row has that name with its spaces */
  struct listed_pattern *next;
};

static _Noreturn void reject(const char *patterns, const struct parse_error *error) {
  complain("bad pattern: %s", error->message);
  struct output output;
  struct sink *sink = output_to_stream(&output, stderr, "stderr");
  sink_caret(sink, span_of(patterns), error->at);
  sink_flush(sink);
  exit(STATUS_TROUBLE);
}

static bool is_for_files(enum filter_list list) {
  return list == INCLUDE_FILE || list == EXCLUDE_FILE;
}

/* One word of a file pattern stands for several paths, so there the words stay together. */
static void add_words(struct outcome *whole, bool for_files, struct arena *arena) {
  struct outcome *last = whole;
  for (struct alternative *word = whole->pattern.words; word;
       word = for_files ? NULL : word->next) {
    struct alternative *alone = arena_allocate(arena, sizeof *alone);
    *alone = (struct alternative){word->expression, word->is_glob, for_files ? word->next : NULL};
    last = last->next = arena_allocate(arena, sizeof *last);
    last->pattern = (struct pattern){
        PATTERN_GLOB, for_files ? whole->pattern.text : word->expression, alone, NULL};
  }
}

void filter_add(struct filter *filter, enum filter_list list, const char *patterns) {
  const char *const folders[] = {current_folder(), NULL};
  struct span rest = span_of(patterns);
  struct span item;
  if (!span_next_item(&rest, &item))
    reject(patterns, &(struct parse_error){"expected a name", patterns});
  do {
    struct pattern pattern;
    struct parse_error error;
    if (!(is_for_files(list) ? file_pattern_parse(&pattern, item, folders, &filter->arena, &error)
                             : pattern_parse(&pattern, item, &filter->arena, &error)))
      reject(patterns, &error);
    struct listed_pattern *added = arena_allocate(&filter->arena, sizeof *added);
    added->whole.pattern = pattern;
    add_words(&added->whole, is_for_files(list), &filter->arena);
    added->next = filter->lists[list];
    filter->lists[list] = added;
  } while (span_next_item(&rest, &item));
  if (list == INCLUDE)
    filter->included =
        filter->included ? ARENA_JOIN(&filter->arena, filter->included, ",", patterns) : patterns;
}

bool filter_is_empty(const struct filter *filter) {
  for (size_t i = 0; i < FILTER_LIST_COUNT; i++)
    if (filter->lists[i])
      return false;
  return true;
}

static bool matches_row(enum filter_list list, pattern_test *test, const struct pattern *pattern,
                        const struct facts *row) {
  if (is_for_files(list))
    /* The build folder is not known here, so any tail of the path will do as well. */
    return *row->file && file_matches(test, pattern, row->file, current_folder(), row->file);
  return test(pattern, row->name) || test(pattern, row->symbol);
}

static bool try_row(struct filter *filter, enum filter_list list, struct outcome *outcome,
                    const struct facts *row) {
  if (matches_row(list, pattern_matches, &outcome->pattern, row))
    return true;
  const char *name = is_for_files(list) ? row->file : row->name;
  unsigned distance = *name ? name_distance(&outcome->pattern, name) : FAR_NAME;
  /* The run may be freed before the warning is given. */
  if (distance < FAR_NAME)
    near_names_add(&outcome->near, arena_string(&filter->arena, name), distance);
  return false;
}

static bool try_run(struct filter *filter, enum filter_list list, struct outcome *outcome,
                    const struct snapshot *run) {
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct table *table = rows_of(run, row_kinds[k]);
    for (size_t i = 0; has_facts(row_kinds[k]) && i < table->count; i++) {
      struct facts row = facts_of(row_kinds[k], table->rows[i]);
      if (try_row(filter, list, outcome, &row))
        return true;
    }
  }
  /* A caller need not have a row of its own. */
  for (size_t i = 0; i < run->edges.count; i++) {
    const struct edge_end *end = &((const struct edge_row *)run->edges.rows[i])->caller;
    if (try_row(filter, list, outcome,
                &(struct facts){.name = end->name, .symbol = end->symbol, .file = end->file}))
      return true;
  }
  return false;
}

static bool try_runs(struct filter *filter, enum filter_list list, struct outcome *outcome,
                     const struct snapshot *const *runs) {
  while (*runs && !try_run(filter, list, outcome, *runs))
    runs++;
  outcome->has_matched |= *runs != NULL;
  return *runs;
}

void filter_prepare(struct filter *filter, const struct snapshot *const *snapshots) {
  for (enum filter_list list = 0; list < FILTER_LIST_COUNT; list++)
    for (struct listed_pattern *each = filter->lists[list]; each; each = each->next) {
      if (each->whole.has_matched && !each->whole.next)
        continue;
      each->is_list = !try_runs(filter, list, &each->whole, snapshots) && each->whole.next;
      for (struct outcome *word = each->whole.next; each->is_list && word; word = word->next)
        try_runs(filter, list, word, snapshots);
    }
}

bool filter_needs_names(const struct filter *filter) {
  for (enum filter_list list = 0; list < FILTER_LIST_COUNT; list++)
    for (const struct listed_pattern *each = filter->lists[list]; each; each = each->next)
      if (each->whole.next)
        return true;
  return false;
}

struct filter_outcome filter_outcome(const struct filter *filter) {
  struct filter_outcome outcome = {0};
  for (enum filter_list list = 0; list < FILTER_LIST_COUNT; list++)
    for (const struct listed_pattern *each = filter->lists[list]; each; each = each->next)
      for (const struct outcome *part = &each->whole; part; part = part->next) {
        outcome.any_matched |= part->has_matched;
        outcome.any_missed |= !part->has_matched;
      }
  return outcome;
}

static void warn_of(const struct outcome *outcome, const char *advice) {
  struct text offer;
  struct output output;
  write_near_names(output_to_stream(&output, text_open(&offer), ""), &outcome->near);
  sink_flush(&output.sink);
  char *near = text_close(&offer);
  complain("'%s' matches nothing%s%s%s", outcome->pattern.text, advice ? ": " : "",
           advice ? advice : "", near);
  free(near);
}

bool filter_has_near_names(const struct filter *filter) {
  for (const struct listed_pattern *each = filter->lists[INCLUDE]; each; each = each->next)
    if (!each->whole.has_matched && each->whole.near.count)
      return true;
  return false;
}

const char *filter_warn(const struct filter *filter) {
  const char *missed_inclusion = NULL;
  for (enum filter_list list = 0; list < FILTER_LIST_COUNT; list++)
    for (const struct listed_pattern *each = filter->lists[list]; each; each = each->next) {
      const struct outcome *whole = &each->whole;
      for (const struct outcome *part = whole->next ? whole->next : whole;
           part && !whole->has_matched; part = part->next) {
        if (part->has_matched)
          continue;
        warn_of(part, is_for_files(list) ? NULL : pattern_advice(&whole->pattern));
        if (list == INCLUDE || list == INCLUDE_FILE)
          missed_inclusion = part->pattern.text;
      }
    }
  return missed_inclusion;
}

static bool is_listed(const struct filter *filter, enum filter_list list, const struct facts *row) {
  for (const struct listed_pattern *each = filter->lists[list]; each; each = each->next)
    if (matches_row(list, each->is_list ? pattern_matches_word : pattern_matches,
                    &each->whole.pattern, row))
      return true;
  return false;
}

bool filter_admits(const struct filter *filter, const struct facts *row) {
  return (!filter->lists[INCLUDE] || is_listed(filter, INCLUDE, row)) &&
         (!filter->lists[INCLUDE_FILE] || is_listed(filter, INCLUDE_FILE, row)) &&
         !is_listed(filter, EXCLUDE, row) && !is_listed(filter, EXCLUDE_FILE, row);
}

void filter_free(struct filter *filter) { arena_free(&filter->arena); }

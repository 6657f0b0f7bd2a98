#include "filter.h"

#include "cli.h"
#include "shared/spec/file_pattern.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct listed_pattern {
  struct pattern pattern;
  bool is_list; /* of words, since no row has that name with its spaces */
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

void filter_add(struct filter *filter, enum filter_list list, const char *patterns) {
  if (!filter->current_folder) {
    char *here = getcwd(NULL, 0);
    filter->current_folder = arena_string(&filter->arena, here ? here : "/");
    free(here);
  }
  const char *const folders[] = {filter->current_folder, NULL};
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
    added->pattern = pattern;
    added->next = filter->lists[list];
    filter->lists[list] = added;
  } while (span_next_item(&rest, &item));
}

bool filter_is_empty(const struct filter *filter) {
  for (size_t i = 0; i < FILTER_LIST_COUNT; i++)
    if (filter->lists[i])
      return false;
  return true;
}

typedef bool pattern_test(const struct pattern *, const char *);

/* The build folder is not known here, so any tail of the path will do as well. */
static bool matches_file(const struct filter *filter, pattern_test *test,
                         const struct pattern *pattern, const char *path) {
  struct arena scratch = {0};
  struct file_spellings spellings = spell_file(path, filter->current_folder, &scratch);
  bool matches = false;
  for (size_t i = 0; !matches && i < FILE_SPELLING_COUNT; i++)
    matches = test(pattern, spellings.paths[i]);
  for (const char *slash = path; !matches && (slash = strchr(slash, '/'));)
    matches = test(pattern, ++slash);
  arena_free(&scratch);
  return matches;
}

static bool matches_row(const struct filter *filter, enum filter_list list, pattern_test *test,
                        const struct pattern *pattern, const struct facts *row) {
  if (is_for_files(list))
    return *row->file && matches_file(filter, test, pattern, row->file);
  return test(pattern, row->name) || test(pattern, row->symbol);
}

static bool matches_any_row(const struct filter *filter, enum filter_list list, pattern_test *test,
                            const struct pattern *pattern, const struct snapshot *snapshot) {
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct table *table = rows_of(snapshot, row_kinds[k]);
    for (size_t i = 0; has_facts(row_kinds[k]) && i < table->count; i++) {
      struct facts row = facts_of(row_kinds[k], table->rows[i]);
      if (matches_row(filter, list, test, pattern, &row))
        return true;
    }
  }
  return false;
}

void filter_prepare(struct filter *filter, const struct snapshot *const *snapshots) {
  for (enum filter_list list = 0; list < FILTER_LIST_COUNT; list++)
    for (struct listed_pattern *each = filter->lists[list]; each; each = each->next) {
      const struct pattern *pattern = &each->pattern;
      const char *advice = is_for_files(list) ? NULL : pattern_advice(pattern);
      bool names_a_row = false;
      for (size_t i = 0; (advice || pattern->words) && snapshots[i]; i++)
        names_a_row |= matches_any_row(filter, list, pattern_matches, &each->pattern, snapshots[i]);
      each->is_list = pattern->words && !names_a_row;
      if (advice && !names_a_row)
        complain("'%s' matches nothing: %s", pattern->text, advice);
    }
}

static bool is_listed(const struct filter *filter, enum filter_list list, const struct facts *row) {
  for (const struct listed_pattern *each = filter->lists[list]; each; each = each->next)
    if (matches_row(filter, list, each->is_list ? pattern_matches_word : pattern_matches,
                    &each->pattern, row))
      return true;
  return false;
}

bool filter_admits(const struct filter *filter, const struct facts *row) {
  return (!filter->lists[INCLUDE] || is_listed(filter, INCLUDE, row)) &&
         (!filter->lists[INCLUDE_FILE] || is_listed(filter, INCLUDE_FILE, row)) &&
         !is_listed(filter, EXCLUDE, row) && !is_listed(filter, EXCLUDE_FILE, row);
}

void filter_free(struct filter *filter) { arena_free(&filter->arena); }

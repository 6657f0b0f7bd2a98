#include "filter.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

struct listed_matcher {
  struct matcher matcher;
  struct listed_matcher *next;
};

static _Noreturn void reject(const char *patterns, const struct parse_error *error) {
  complain("bad pattern: %s", error->message);
  struct output output;
  struct sink *sink = output_to_stream(&output, stderr, "stderr");
  sink_caret(sink, span_of(patterns), error->at);
  sink_flush(sink);
  exit(STATUS_TROUBLE);
}

void filter_add(struct filter *filter, enum filter_list list, const char *patterns) {
  struct span rest = span_of(patterns);
  struct span item;
  if (!span_next_item(&rest, &item))
    reject(patterns, &(struct parse_error){"expected a name", patterns});
  do {
    struct pattern pattern;
    struct parse_error error;
    if (!pattern_parse(&pattern, item, &filter->arena, &error))
      reject(patterns, &error);
    struct listed_matcher *added = arena_allocate(&filter->arena, sizeof *added);
    matcher_open(&added->matcher, &pattern);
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

static bool any_matches(const struct listed_matcher *list, const char *text) {
  for (; list; list = list->next)
    if (matcher_matches(&list->matcher, text))
      return true;
  return false;
}

static bool matches_name(const struct listed_matcher *list, const struct facts *row) {
  return any_matches(list, row->name) || any_matches(list, row->symbol);
}

/* The build folder is not known here, so any tail of the path will do. */
static bool matches_file(const struct listed_matcher *list, const char *path) {
  while (list && !any_matches(list, path)) {
    const char *slash = strchr(path, '/');
    if (!slash)
      return false;
    path = slash + 1;
  }
  return list != NULL;
}

bool filter_admits(const struct filter *filter, const struct facts *row) {
  struct listed_matcher *const *lists = filter->lists;
  return (!lists[INCLUDE] || matches_name(lists[INCLUDE], row)) &&
         (!lists[INCLUDE_FILE] || matches_file(lists[INCLUDE_FILE], row->file)) &&
         !matches_name(lists[EXCLUDE], row) && !matches_file(lists[EXCLUDE_FILE], row->file);
}

void filter_free(struct filter *filter) {
  for (size_t i = 0; i < FILTER_LIST_COUNT; i++)
    for (struct listed_matcher *each = filter->lists[i]; each; each = each->next)
      matcher_close(&each->matcher);
  arena_free(&filter->arena);
}

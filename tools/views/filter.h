/* Chooses rows by name and by file, with the plugin's patterns. */
#ifndef INSTR_TOOLS_VIEWS_FILTER_H
#define INSTR_TOOLS_VIEWS_FILTER_H

#include "common/pattern.h"
#include "measures.h"

enum filter_list { INCLUDE, EXCLUDE, INCLUDE_FILE, EXCLUDE_FILE, FILTER_LIST_COUNT };

/* A zeroed filter admits everything. */
struct filter {
  struct arena arena;
  struct listed_matcher *lists[FILTER_LIST_COUNT];
};

/* The options' values are OPTION_FILTER plus a filter_list. */
enum { OPTION_FILTER = 1000 };
/* clang-format off */
#define FILTER_OPTIONS                                                                             \
  {"include", required_argument, NULL, OPTION_FILTER + INCLUDE},                                   \
  {"exclude", required_argument, NULL, OPTION_FILTER + EXCLUDE},                                   \
  {"include-file", required_argument, NULL, OPTION_FILTER + INCLUDE_FILE},                         \
  {"exclude-file", required_argument, NULL, OPTION_FILTER + EXCLUDE_FILE}
/* clang-format on */
#define FILTER_HELP                                                                                \
  "  --include=PATTERN       only these names: a glob, re:REGEX, or a list\n"                      \
  "  --exclude=PATTERN       not these names\n"                                                    \
  "  --include-file=PATTERN  only these source files\n"                                            \
  "  --exclude-file=PATTERN  not these source files\n"

/* Adds a list of patterns. Exits, pointing at the fault, if one is bad. */
void filter_add(struct filter *filter, enum filter_list list, const char *patterns);
bool filter_is_empty(const struct filter *filter);
bool filter_admits(const struct filter *filter, const struct facts *row);
void filter_free(struct filter *filter);

#endif

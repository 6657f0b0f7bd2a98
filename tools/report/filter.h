/* Chooses rows by name and by file, with the plugin's patterns. */
#ifndef INSTR_TOOLS_REPORT_FILTER_H
#define INSTR_TOOLS_REPORT_FILTER_H

#include "shared/spec/pattern.h"
#include "facts.h"

enum filter_list { INCLUDE, EXCLUDE, INCLUDE_FILE, EXCLUDE_FILE, FILTER_LIST_COUNT };

/* A zeroed filter admits everything. */
struct filter {
  struct arena arena;
  struct listed_pattern *lists[FILTER_LIST_COUNT];
  const char *included; /* the patterns of INCLUDE, with commas between; NULL if there are none */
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
/* Call this before filter_admits, with the runs, up to a NULL. It settles whether `a b`
   is one name or two. */
void filter_prepare(struct filter *filter, const struct snapshot *const *snapshots);
/* Whether some pattern has a space. Without one, filter_admits needs no filter_prepare. */
bool filter_needs_names(const struct filter *filter);
/* Whether any pattern, or any word of one, has matched in filter_prepare, and whether any has not.
 */
struct filter_outcome {
  bool any_matched;
  bool any_missed;
};
struct filter_outcome filter_outcome(const struct filter *filter);
/* Names on stderr each pattern that matched nothing in any run that it was prepared for. Returns
   one of those that was to include rows, or NULL. */
const char *filter_warn(const struct filter *filter);
/* Whether that would offer other names for an --include. */
bool filter_has_near_names(const struct filter *filter);
bool filter_is_empty(const struct filter *filter);
bool filter_admits(const struct filter *filter, const struct facts *row);
void filter_free(struct filter *filter);

#endif

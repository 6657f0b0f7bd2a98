/* `instr report --tests`: which tests called some functions, and how often. */
#ifndef INSTR_TOOLS_REPORT_BY_TEST_H
#define INSTR_TOOLS_REPORT_BY_TEST_H

#include "base/words.h"
#include "filter.h"
#include "page.h"

struct tests_view {
  struct filter subjects;
  struct filter *filter; /* which the functions must pass too */
  /* Where to look for the functions that were never called. */
  struct words runs;
  struct words objects;
  bool has_read_names;
  bool has_fault; /* in the objects */
  /* What has been gathered. */
  struct snapshot selected; /* the processes, and those of the functions that were called */
  struct table tests;       /* in the end, only those that made a call */
  size_t test_count;
  bool is_inexact; /* the count of some function, called or not */
};

/* Call these in order: the first, then the second for each part of the runs, then the third. The
   second exits if a part's calls may be any of several tests', and the third if no function
   matches. */
void start_tests(struct tests_view *view, struct filter *filter, struct words runs,
                 struct words objects);
void add_part_to_tests(struct tests_view *view, const struct snapshot *part);
void finish_tests(struct tests_view *view, enum sort_key key);
void free_tests(struct tests_view *view);

/* Takes a struct tests_view. */
page_writer write_tests;
/* The lists for JSON and CSV. It drops the tests after the first `most_rows`, unless that is 0. */
struct report_lists lists_with_tests(struct tests_view *view, size_t most_rows);

#endif

/* A part of a run may hold only the functions that ran. That is enough to answer most patterns, so
   the runs are read a second time, for all their names, only if a pattern needs that. */
#include "by_test.h"

#include "load/load.h"
#include "load/objects.h"
#include "shared/base/hash.h"
#include "shared/render/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct test_row {
  const char *name;
  uint64_t calls;
  bool exact;
};

#define ROW struct test_row
static bool is_inexact(const void *row) { return !((const ROW *)row)->exact; }

static const struct row_kind tests_kind = {
    .list = TESTS_LIST,
    .row_size = sizeof(ROW),
    .noun = "test",
    .presence = LIST_ALWAYS,
    .fields = (const struct field[]){{FIELD(name, KEEP)},
                                     {FIELD(calls, SUM)},
                                     {FIELD(exact, MIN), .is_in_json = is_inexact},
                                     {0}},
    .name = MEMBER(name),
    .exact = MEMBER(exact),
    .calls = MEMBER(calls),
    .amount = MEMBER(calls),
};
#undef ROW

static bool is_chosen(const struct tests_view *view, const struct function_row *function) {
  struct facts facts = facts_of(&functions_kind, function);
  return filter_admits(&view->subjects, &facts) && filter_admits(view->filter, &facts);
}

/* A counter or a scope that has the name of a pattern must not pass for a function. */
static void prepare_filters(struct tests_view *view, const struct snapshot *run) {
  const struct snapshot *functions[] = {&(struct snapshot){.functions = run->functions}, NULL};
  filter_prepare(&view->subjects, functions);
  filter_prepare(view->filter, functions);
}

/* This is quiet, because reading the parts names each fault. A pipe can be read only once. */
static void load_again(struct snapshot *whole, const char *path) {
  struct stat status;
  if (stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
    free(load_run_quietly(whole, path));
}

static void read_all_names(struct tests_view *view) {
  struct snapshot whole = {0};
  for (size_t i = 0; i < view->runs.count; i++)
    load_again(&whole, view->runs.items[i]);
  if (!view->runs.count)
    load_again(&whole, DEFAULT_RUN);
  view->has_fault = !load_objects(&whole, view->objects);
  view->has_read_names = true;
  prepare_filters(view, &whole);
  for (size_t i = 0; i < whole.functions.count; i++) {
    const struct function_row *function = whole.functions.rows[i];
    view->is_inexact |= !function->exact && is_chosen(view, function);
  }
  snapshot_free(&whole);
}

void start_tests(struct tests_view *view, struct filter *filter, struct words runs,
                 struct words objects) {
  view->filter = filter;
  view->runs = runs;
  view->objects = objects;
  if (view->objects.count || filter_needs_names(&view->subjects) ||
      filter_needs_names(view->filter))
    read_all_names(view);
}

static int differs_from_name(const void *row, const void *name) {
  return strcmp(((const struct test_row *)row)->name, name);
}

static struct test_row *find_or_add_test(struct tests_view *view, const char *name) {
  struct arena *arena = &view->selected.arena;
  uint64_t hash = hash_string(0, name);
  struct test_row *test = table_find(&view->tests, hash, name, differs_from_name);
  return test ? test
              : table_add(&view->tests, arena, hash,
                          &(struct test_row){arena_string(arena, name), 0, true}, sizeof *test);
}

void add_part_to_tests(struct tests_view *view, const struct snapshot *part) {
  struct test_row *test = NULL;
  const struct test_row *other_test = NULL;
  for (size_t i = 0; i < part->processes.count; i++) {
    snapshot_add(&view->selected, &processes_kind, part->processes.rows[i]);
    struct test_row *own = find_or_add_test(view, test_of(part->processes.rows[i]));
    test = test ? test : own;
    other_test = own == test ? other_test : own;
  }
  for (size_t i = 0; i < part->functions.count; i++) {
    const struct function_row *function = part->functions.rows[i];
    if (!function->calls || !is_chosen(view, function))
      continue;
    if (!test)
      die("a JSON report lists no process, so it cannot say which test called %s", function->name);
    if (other_test)
      die("a JSON report keeps only the sum of its tests, such as '%s' and '%s', so it cannot say "
          "which called %s; --tests needs the run folder, or a report for each test",
          test->name, other_test->name, function->name);
    snapshot_add(&view->selected, &functions_kind, function);
    test->calls = add_counts(test->calls, function->calls);
    test->exact &= function->exact;
    view->is_inexact |= !function->exact;
  }
}

static void check_patterns(struct tests_view *view) {
  const struct filter *subjects = &view->subjects;
  prepare_filters(view, &view->selected);
  if (!view->has_read_names &&
      (filter_outcome(subjects).any_missed || filter_outcome(view->filter).any_missed))
    read_all_names(view);
  if (filter_outcome(subjects).any_matched)
    return;
  filter_warn(subjects);
  if (!view->objects.count)
    complain("code that was not linked, or is in a program that never ran, needs --objects=PATH");
  exit(STATUS_TROUBLE);
}

void finish_tests(struct tests_view *view, enum sort_key key) {
  snapshot_finish(&view->selected);
  check_patterns(view);
  sort_snapshot(&view->selected, key);
  struct table *tests = &view->tests;
  view->test_count = tests->count;
  sort_table(tests, &tests_kind, SORT_NAME);
  sort_table(tests, &tests_kind, SORT_CALLS);
  while (tests->count && !((const struct test_row *)tests->rows[tests->count - 1])->calls)
    tests->count--;
  sort_table(tests, &tests_kind, key);
}

void free_tests(struct tests_view *view) {
  filter_free(&view->subjects);
  snapshot_free(&view->selected);
}

struct test_table {
  struct test_row *const *rows;
  uint64_t all_calls;
};

static void fill_test(struct columns *columns, const void *context, size_t index) {
  const struct test_table *table = context;
  const struct test_row *test = table->rows[index];
  cell_calls(columns, test->calls, test->exact);
  cell_share(columns, test->calls, table->all_calls);
  cell_text(columns, test->name);
}

void write_tests(struct sink *sink, const struct page *page, const void *context) {
  const struct tests_view *view = context;
  const struct text_options *options = &page->options;
  const struct table *functions = &view->selected.functions;
  struct test_table table = {(struct test_row *const *)view->tests.rows, total_calls(functions)};
  write_processes(sink, &view->selected.processes, options);
  start_title(sink, "Tests that called ", options);
  sink_printable(sink, view->subjects.included);
  sink_text(sink, ": ");
  write_part(sink, view->tests.count, view->test_count, "test");
  if (view->tests.count) {
    sink_text(sink, ", with ");
    write_counted(sink, table.all_calls, "call");
    sink_text(sink, " to ");
    write_counted(sink, functions->count, "function");
  }
  end_title(sink, options);
  write_table(
      sink,
      &(struct text_table){"test", "calls share test", ">%n", view->tests.count, fill_test, &table},
      options);
  sink_text(sink, view->tests.count ? "" : "  No test called a function that matches.\n");
  sink_text(sink, view->is_inexact ? INEXACT_NOTE : "");
}

struct report_lists lists_with_tests(struct tests_view *view, size_t most_rows) {
  struct report_lists lists = lists_of(&view->selected);
  view->tests.count = rows_shown(view->tests.count, &(struct text_options){.most_rows = most_rows});
  lists.each[lists.count++] = (struct report_list){&tests_kind, &view->tests};
  return lists;
}

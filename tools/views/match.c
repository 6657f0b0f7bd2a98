/* Rows match by symbol. Where several share one, as static functions may, those
   whose paths end alike for the most folders go together, in the order of their lines. */
#include "changes.h"

#include "shorten.h"

#include <stdlib.h>
#include <string.h>

struct candidate {
  const void *row; /* NULL once it is matched */
  const char *symbol;
  const char *family;
  const char *file;
  const char *tail; /* the part of `file` that is being compared */
  uint64_t line;
  uint64_t ordinal;
  bool is_new;
};

static int identity_order(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  int order = strcmp(a->symbol, b->symbol);
  return order ? order : strcmp(a->family, b->family);
}

static int tail_order(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  int order = strcmp(a->tail, b->tail);
  order = order ? order : COMPARE_NUMBERS(a->is_new, b->is_new);
  order = order ? order : strcmp(a->file, b->file);
  order = order ? order : COMPARE_NUMBERS(a->line, b->line);
  return order ? order : COMPARE_NUMBERS(a->ordinal, b->ordinal);
}

static const char *last_parts(const char *path, size_t parts) {
  const char *start = path + strlen(path);
  while (start > path && (start[-1] != '/' || --parts))
    start--;
  return start;
}

static size_t count_parts(const char *path) {
  size_t parts = 1;
  for (; *path; path++)
    parts += *path == '/';
  return parts;
}

static void pair(struct change_list *list, struct candidate *a, struct candidate *b) {
  list->changes[list->count++] =
      a->is_new ? (struct change){b->row, a->row} : (struct change){a->row, b->row};
  a->row = b->row = NULL;
}

/* Pairs those whose last `parts` agree. Returns how many are left, at the start. */
static size_t match_by_tail(struct change_list *list, struct candidate *group, size_t count,
                            size_t parts) {
  for (size_t i = 0; i < count; i++)
    group[i].tail = last_parts(group[i].file, parts);
  qsort(group, count, sizeof *group, tail_order);
  for (size_t first = 0, end = 0; first < count; first = end) {
    size_t olds = 0;
    for (; end < count && strcmp(group[first].tail, group[end].tail) == 0; end++)
      olds += !group[end].is_new;
    for (size_t i = 0; i < olds && first + olds + i < end; i++)
      pair(list, &group[first + i], &group[first + olds + i]);
  }
  size_t left = 0;
  for (size_t i = 0; i < count; i++)
    if (group[i].row)
      group[left++] = group[i];
  return left;
}

static void match_group(struct change_list *list, struct candidate *group, size_t count) {
  enum { MOST_PARTS_COMPARED = 64 };
  /* The only one of its name is the same thing, even in another file. */
  if (count == 2 && group[0].is_new != group[1].is_new) {
    pair(list, &group[0], &group[1]);
    return;
  }
  size_t parts = 0;
  for (size_t i = 0; count > 1 && i < count; i++)
    parts = count_parts(group[i].file) > parts ? count_parts(group[i].file) : parts;
  for (parts = parts < MOST_PARTS_COMPARED ? parts : MOST_PARTS_COMPARED; parts; parts--)
    count = match_by_tail(list, group, count, parts);
  for (size_t i = 0; i < count; i++)
    list->changes[list->count++] =
        group[i].is_new ? (struct change){NULL, group[i].row} : (struct change){group[i].row, NULL};
}

/* JSON spells out bytes that are not UTF-8, and a run folder does not. */
static const char *comparable(const char *text, struct arena *arena) {
  if (printable_width(span_of(text)) == strlen(text))
    return text;
  char *printable = printable_copy(text, "");
  const char *copy = arena_string(arena, printable);
  free(printable);
  return copy;
}

static struct candidate candidate_of(enum measure measure, const void *row, bool is_new,
                                     struct arena *arena) {
  struct facts facts = facts_of(measure, row);
  return (struct candidate){
      .row = row,
      .symbol = comparable(facts.symbol, arena),
      .family = comparable(facts.family, arena),
      .file = comparable(facts.file, arena),
      .line = facts.line,
      .ordinal = measure == MEASURE_LOOPS ? ((const struct loop_row *)row)->ordinal : 0,
      .is_new = is_new};
}

struct change_list match_rows(const struct snapshot *old_run, const struct snapshot *new_run,
                              enum measure measure) {
  const struct table *olds = rows_of(old_run, measure);
  const struct table *news = rows_of(new_run, measure);
  size_t count = olds->count + news->count;
  struct arena scratch = {0};
  struct candidate *all = arena_allocate(&scratch, count * sizeof *all);
  for (size_t i = 0; i < olds->count; i++)
    all[i] = candidate_of(measure, olds->rows[i], false, &scratch);
  for (size_t i = 0; i < news->count; i++)
    all[olds->count + i] = candidate_of(measure, news->rows[i], true, &scratch);
  qsort(all, count, sizeof *all, identity_order);
  struct change_list list = {measure, allocate(count, sizeof *list.changes), 0};
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && identity_order(&all[first], &all[end]) == 0)
      end++;
    match_group(&list, all + first, end - first);
  }
  arena_free(&scratch);
  return list;
}

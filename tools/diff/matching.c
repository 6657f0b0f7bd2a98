/* Rows match by symbol. Where several share one, as static functions may, those whose paths end
   alike for the most folders go together, in the order of their lines. */
#include "matching.h"

#include "report/shorten.h"

#include <stdlib.h>
#include <string.h>

static int identity_order(const void *left, const void *right) {
  const struct candidate *a = left;
  const struct candidate *b = right;
  int order = strcmp(a->symbol, b->symbol);
  order = order ? order : strcmp(a->family, b->family);
  return order ? order : strcmp(a->clock, b->clock);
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

/* A candidate that has been paired is left with no row. */
static void pair_up(struct pair_list *list, struct candidate *a, struct candidate *b) {
  list->pairs[list->count++] =
      a->is_new ? (struct pair){b->row, a->row} : (struct pair){a->row, b->row};
  a->row = b->row = NULL;
}

/* Pairs those whose last `parts` agree. Returns how many are left, at the start. */
static size_t match_by_tail(struct pair_list *list, struct candidate *group, size_t count,
                            size_t parts) {
  for (size_t i = 0; i < count; i++)
    group[i].tail = last_parts(group[i].file, parts);
  qsort(group, count, sizeof *group, tail_order);
  for (size_t first = 0, end = 0; first < count; first = end) {
    size_t olds = 0;
    for (; end < count && strcmp(group[first].tail, group[end].tail) == 0; end++)
      olds += !group[end].is_new;
    for (size_t i = 0; i < olds && first + olds + i < end; i++)
      pair_up(list, &group[first + i], &group[first + olds + i]);
  }
  size_t left = 0;
  for (size_t i = 0; i < count; i++)
    if (group[i].row)
      group[left++] = group[i];
  return left;
}

static void match_group(struct pair_list *list, struct candidate *group, size_t count) {
  enum { MOST_PARTS_COMPARED = 64 };
  /* The only one of its name is the same thing, even in another file. */
  if (count == 2 && group[0].is_new != group[1].is_new) {
    pair_up(list, &group[0], &group[1]);
    return;
  }
  size_t parts = 0;
  for (size_t i = 0; count > 1 && i < count; i++)
    parts = count_parts(group[i].file) > parts ? count_parts(group[i].file) : parts;
  for (parts = parts < MOST_PARTS_COMPARED ? parts : MOST_PARTS_COMPARED; parts; parts--)
    count = match_by_tail(list, group, count, parts);
  for (size_t i = 0; i < count; i++)
    list->pairs[list->count++] =
        group[i].is_new ? (struct pair){NULL, group[i].row} : (struct pair){group[i].row, NULL};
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

static const char *clock_of(const struct row_kind *kind, const void *row) {
  return kind == &scopes_kind ? ((const struct scope_row *)row)->clock : "";
}

struct candidate candidate_of(const struct row_kind *kind, const void *row, bool is_new,
                              struct arena *arena) {
  struct facts facts = facts_of(kind, row);
  /* A statistic has no file. Its description is what tells it from another of the same name. */
  if (kind == &statistics_kind)
    facts.file = ((const struct statistic_row *)row)->description;
  return (struct candidate){.row = row,
                            .symbol = comparable(facts.symbol, arena),
                            .family = comparable(facts.family, arena),
                            .clock = clock_of(kind, row),
                            .file = comparable(facts.file, arena),
                            .line = facts.line,
                            .ordinal = count_in(row, kind->ordinal),
                            .is_new = is_new};
}

struct pair_list match_candidates(struct candidate *all, size_t count) {
  qsort(all, count, sizeof *all, identity_order);
  struct pair_list list = {.pairs = allocate(count, sizeof *list.pairs)};
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && identity_order(&all[first], &all[end]) == 0)
      end++;
    match_group(&list, all + first, end - first);
  }
  return list;
}

static struct pair_list match_rows(const struct row_kind *kind, const struct table *olds,
                                   const struct table *news, struct edge_matching *edges) {
  size_t count = olds->count + news->count;
  struct arena scratch = {0};
  struct candidate *all = arena_allocate(&scratch, count * sizeof *all);
  for (size_t i = 0; i < count; i++) {
    bool is_new = i >= olds->count;
    const void *row = is_new ? news->rows[i - olds->count] : olds->rows[i];
    all[i] = candidate_of(kind, row, is_new, &scratch);
    if (kind == &edges_kind)
      all[i].symbol = comparable(edge_identity(edges, row, is_new), &scratch);
  }
  struct pair_list list = match_candidates(all, count);
  arena_free(&scratch);
  return list;
}

void match_runs(struct matching *matching, const struct snapshot *old_run,
                const struct table *old_rows, const struct snapshot *new_run, bool is_repeat) {
  *matching = (struct matching){0};
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct row_kind *kind = row_kinds[k];
    const struct table *news = rows_of(new_run, kind);
    if (kind == &loops_kind)
      matching->lists[k] = match_loops(&old_rows[k], news, is_repeat);
    else if (has_facts(kind))
      matching->lists[k] = match_rows(kind, &old_rows[k], news, &matching->edges);
    if (kind == &functions_kind)
      start_edge_matching(&matching->edges, old_run, new_run, &matching->lists[k]);
  }
}

void matching_free(struct matching *matching) {
  for (size_t k = 0; k < ROW_KIND_COUNT; k++)
    free(matching->lists[k].pairs);
  arena_free(&matching->edges.arena);
}

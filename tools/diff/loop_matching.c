/* A loop has no name, and an edit may add, remove, reorder or move loops. So their functions are
   matched first, and the loops are then recognised by their places or by their figures. */
#include "matching.h"

#include <stdlib.h>
#include <string.h>

struct loop {
  struct candidate place;
  uint64_t entries;
  int64_t iterations;
};

/* The loops of one function in one run, in the order of their lines. */
struct function_loops {
  const struct loop *loops;
  size_t count;
};

/* Loops of both runs that have no partner yet. */
struct pool {
  struct loop *loops;
  size_t count;
};

/* What two loops must have in common to be paired. */
enum likeness { SAME_LINE, SAME_FIGURES, SAME_ENTRIES, ANY_LOOP };

static int function_order(const struct candidate *a, const struct candidate *b) {
  int order = COMPARE_NUMBERS(a->is_new, b->is_new);
  order = order ? order : strcmp(a->symbol, b->symbol);
  return order ? order : strcmp(a->file, b->file);
}

static int line_order(const struct candidate *a, const struct candidate *b) {
  int order = COMPARE_NUMBERS(a->line, b->line);
  return order ? order : COMPARE_NUMBERS(a->ordinal, b->ordinal);
}

static int place_order(const void *left, const void *right) {
  const struct candidate *a = &((const struct loop *)left)->place;
  const struct candidate *b = &((const struct loop *)right)->place;
  int order = function_order(a, b);
  return order ? order : line_order(a, b);
}

static int busiest_first(const void *left, const void *right) {
  const struct loop *a = left;
  const struct loop *b = right;
  int order = COMPARE_NUMBERS(b->iterations, a->iterations);
  return order ? order : place_order(a, b);
}

static int likeness_order(const struct loop *a, const struct loop *b, enum likeness likeness) {
  if (likeness == SAME_LINE)
    return line_order(&a->place, &b->place);
  int order = likeness == ANY_LOOP ? 0 : COMPARE_NUMBERS(a->entries, b->entries);
  return order || likeness != SAME_FIGURES ? order : COMPARE_NUMBERS(a->iterations, b->iterations);
}

static int pool_order(const void *left, const void *right, void *likeness) {
  int order = likeness_order(left, right, *(enum likeness *)likeness);
  return order ? order : place_order(left, right);
}

/* Whether the iterations of `loop` are nearer, as a ratio, to those of `lower` than of `upper`. */
static bool is_nearer_to_lower(const struct loop *loop, const struct loop *upper,
                               const struct loop *lower) {
  long double own = loop->iterations + 1.0L;
  return upper->iterations > loop->iterations &&
         (upper->iterations + 1.0L) * (lower->iterations + 1.0L) >= own * own;
}

/* Gives each of the `few` loops of one run a partner among the `many` of the other, and moves that
   partner to the same index. The partner is the one with the nearest number of iterations. Taking
   the busiest would mistake a new quadratic loop for an old one, and excuse it if that old one is
   unstable. */
static void line_up_partners(struct loop *few, size_t few_count, struct loop *many,
                             size_t many_count) {
  qsort(few, few_count, sizeof *few, busiest_first);
  qsort(many, many_count, sizeof *many, busiest_first);
  for (size_t i = 0, next = 0; i < few_count; i++, next++) {
    while (many_count - next > few_count - i &&
           is_nearer_to_lower(&few[i], &many[next], &many[next + 1]))
      next++;
    struct loop passed_over = many[i];
    many[i] = many[next];
    many[next] = passed_over;
  }
}

/* Pairs the loops that are alike, and leaves the others in the pool. If both runs have equally
   many that are alike, they go together in the order of their lines. If not, some were added or
   removed and that order means nothing, so their iterations decide. */
static void pair_alike(struct pair_list *list, struct pool *pool, enum likeness likeness) {
  struct loop *loops = pool->loops;
  qsort_r(loops, pool->count, sizeof *loops, pool_order, &likeness);
  size_t left = 0;
  for (size_t first = 0, end = 0; first < pool->count; first = end) {
    size_t olds = 0;
    for (; end < pool->count && !likeness_order(&loops[first], &loops[end], likeness); end++)
      olds += !loops[end].place.is_new;
    size_t news = end - first - olds;
    if (olds < news)
      line_up_partners(loops + first, olds, loops + first + olds, news);
    else if (news < olds)
      line_up_partners(loops + first + olds, news, loops + first, olds);
    size_t paired = olds < news ? olds : news;
    for (size_t i = first; i < first + paired; i++)
      list->pairs[list->count++] = (struct pair){loops[i].place.row, loops[i + olds].place.row};
    memmove(loops + left, loops + first + paired + (olds < news ? olds : 0),
            (olds + news - 2 * paired) * sizeof *loops);
    left += olds + news - 2 * paired;
  }
  pool->count = left;
}

static void add_to_pool(struct pool *pool, const struct function_loops *function) {
  for (size_t i = 0; function && i < function->count; i++)
    pool->loops[pool->count++] = function->loops[i];
}

static bool has_same_layout(const struct function_loops *a, const struct function_loops *b) {
  if (!a || !b || a->count != b->count)
    return false;
  uint64_t shift = b->loops[0].place.line - a->loops[0].place.line;
  for (size_t i = 0; i < a->count; i++)
    if (b->loops[i].place.line - a->loops[i].place.line != shift)
      return false;
  return true;
}

/* `pool` starts empty, and ends with the loops of this function that found no partner. */
static void match_in_function(struct pair_list *list, struct pool *pool, struct pair function,
                              bool is_repeat) {
  /* If the loops lie as they did, figures count only if they pair every loop, as they do when two
     loops change places. Otherwise, with twice the input, a loop that went from 100 to 200
     iterations would be taken for its neighbour, which went from 200 to 400. */
  bool is_all_or_none = has_same_layout(function.old_row, function.new_row);
  size_t paired_before = list->count;
  enum likeness first = is_repeat ? SAME_LINE : SAME_FIGURES;
  for (enum likeness likeness = first; likeness <= ANY_LOOP; likeness++) {
    if (likeness == first || (is_all_or_none && pool->count)) {
      list->count = paired_before;
      pool->count = 0;
      add_to_pool(pool, function.old_row);
      add_to_pool(pool, function.new_row);
    }
    pair_alike(list, pool, likeness);
  }
}

static void add_unpaired(struct pair_list *list, const struct loop *loop) {
  const void *row = loop->place.row;
  list->pairs[list->count++] =
      loop->place.is_new ? (struct pair){NULL, row} : (struct pair){row, NULL};
}

/* A loop that left one function and a loop that appeared in another are the same if they were
   entered equally often. That says nothing of loops that were never entered. */
static void match_across_functions(struct pair_list *list, struct pool *pool) {
  size_t entered = 0;
  for (size_t i = 0; i < pool->count; i++)
    if (pool->loops[i].entries)
      pool->loops[entered++] = pool->loops[i];
    else
      add_unpaired(list, &pool->loops[i]);
  pool->count = entered;
  pair_alike(list, pool, SAME_FIGURES);
  pair_alike(list, pool, SAME_ENTRIES);
}

/* Each pair holds two struct function_loops, which the arena owns. */
static struct pair_list match_functions(struct loop *loops, size_t count, struct arena *arena) {
  qsort(loops, count, sizeof *loops, place_order);
  struct candidate *functions = arena_allocate(arena, count * sizeof *functions);
  size_t function_count = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && !function_order(&loops[first].place, &loops[end].place))
      end++;
    struct function_loops *function = arena_allocate(arena, sizeof *function);
    *function = (struct function_loops){loops + first, end - first};
    functions[function_count] = loops[first].place;
    functions[function_count++].row = function;
  }
  return match_candidates(functions, function_count);
}

struct pair_list match_loops(const struct table *olds, const struct table *news, bool is_repeat) {
  size_t count = olds->count + news->count;
  struct arena scratch = {0};
  struct loop *loops = arena_allocate(&scratch, count * sizeof *loops);
  for (size_t i = 0; i < count; i++) {
    bool is_new = i >= olds->count;
    const void *row = is_new ? news->rows[i - olds->count] : olds->rows[i];
    struct facts facts = facts_of(&loops_kind, row);
    loops[i] =
        (struct loop){candidate_of(&loops_kind, row, is_new, &scratch), facts.calls, facts.amount};
  }
  struct pair_list functions = match_functions(loops, count, &scratch);
  struct pair_list list = {.pairs = allocate(count, sizeof *list.pairs)};
  struct pool unpaired = {arena_allocate(&scratch, count * sizeof *loops), 0};
  for (size_t i = 0; i < functions.count; i++) {
    struct pool own = {unpaired.loops + unpaired.count, 0};
    match_in_function(&list, &own, functions.pairs[i], is_repeat);
    unpaired.count += own.count;
  }
  if (!is_repeat)
    match_across_functions(&list, &unpaired);
  for (size_t i = 0; i < unpaired.count; i++)
    add_unpaired(&list, &unpaired.loops[i]);
  free(functions.pairs);
  arena_free(&scratch);
  return list;
}

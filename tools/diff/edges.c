/* Matches edges through the functions at their ends. */
#include "matching.h"

#include "shared/render/text.h"

#include <string.h>

struct matched_function {
  const void *row;
  const struct function_row *partner; /* in the other run, or NULL */
  size_t pair;
};

void start_edge_matching(struct edge_matching *matching, const struct snapshot *old_run,
                         const struct snapshot *new_run, const struct pair_list *functions) {
  matching->runs[0] = old_run;
  matching->runs[1] = new_run;
  for (size_t side = 0; side < 2 && (old_run->edges.count || new_run->edges.count); side++) {
    const struct table *edges = &matching->runs[side]->edges;
    for (size_t i = 0; i < edges->count; i++)
      add_end(&matching->callees[side], &((const struct edge_row *)edges->rows[i])->callee,
              &matching->arena);
    for (size_t i = 0; i < functions->count; i++) {
      const void *rows[] = {functions->pairs[i].old_row, functions->pairs[i].new_row};
      struct matched_function matched = {rows[side], rows[!side], i};
      if (matched.row)
        table_add(&matching->functions, &matching->arena, hash_of_address(matched.row), &matched,
                  sizeof matched);
    }
  }
}

/* NULL for a function that is not counted. */
static const struct matched_function *find_match(const struct edge_matching *matching,
                                                 const struct edge_end *end, bool is_new) {
  const struct function_row *row = find_function(matching->runs[is_new], end);
  return row ? table_find(&matching->functions, hash_of_address(row), row, is_for_another_row)
             : NULL;
}

static const char *end_identity(struct edge_matching *matching, const struct edge_end *end,
                                bool is_new) {
  const struct matched_function *matched = find_match(matching, end, is_new);
  const char *slash = strrchr(end->file, '/');
  return matched ? arena_format(&matching->arena, "%zu", matched->pair)
                 : ARENA_JOIN(&matching->arena, end->symbol, " ", slash ? slash + 1 : end->file);
}

const char *edge_identity(struct edge_matching *matching, const struct edge_row *edge,
                          bool is_new) {
  return ARENA_JOIN(&matching->arena, end_identity(matching, &edge->caller, is_new), " calls ",
                    end_identity(matching, &edge->callee, is_new));
}

bool is_comparable(const struct edge_matching *matching, struct pair pair) {
  if (pair.old_row && pair.new_row)
    return true;
  bool is_new = pair.new_row;
  const struct edge_row *edge = latest_row(pair);
  const struct matched_function *callee = find_match(matching, &edge->callee, is_new);
  const struct function_row *other = callee ? callee->partner : NULL;
  if (!other || !other->calls)
    return matching->runs[!is_new]->edges.count;
  struct edge_end end = end_of_function(other);
  return find_end(&matching->callees[!is_new], &end);
}
